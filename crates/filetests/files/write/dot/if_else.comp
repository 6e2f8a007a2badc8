// test write dot
// check: digraph
// check: cluster
// The arms of an if are boxes within the function.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    if (x > 0) y = 1; else y = 2;
}
// ==== test write dot
digraph {
  graph [fontname=Helvetica, labeljust=l, style=rounded, newrank=true]
  node [fontname=Helvetica, shape=box, style=filled, fillcolor=white]
  edge [fontname=Helvetica, fontsize=10]
  subgraph cluster_f0_1 { graph [label="main", color=gray]
  subgraph cluster_f0_2 { graph [label="if", style="rounded,filled", fillcolor="#fff3d6"]
  f0b0 [label="b0"]
  f0b1 [label="b1"]
  f0b3 [label="b3"]
  }
  f0b2 [label="b2\nreturn", shape=ellipse, fillcolor=gray92]
  }
  f0b0 -> f0b1 [label=" T"]
  f0b1 -> f0b2 [label=" "]
  f0b0 -> f0b3 [label=" F"]
  f0b3 -> f0b2 [label=" "]
}
