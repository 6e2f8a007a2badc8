// test write dot
// check: digraph
// A switch is a box within its loop.
#version 450
layout(binding = 0) buffer Data { int x; int y; };
void main() {
    while (x > 0) {
        switch (y) {
            case 0: x--;
            break;
            default: x = 0;
        }
    }
}
// ==== test write dot
digraph {
  graph [fontname=Helvetica, labeljust=l, style=rounded, newrank=true]
  node [fontname=Helvetica, shape=box, style=filled, fillcolor=white]
  edge [fontname=Helvetica, fontsize=10]
  subgraph cluster_f0_1 { graph [label="main", color=gray]
  f0b0 [label="b0", shape=ellipse, fillcolor=gray92]
  subgraph cluster_f0_2 { graph [label="loop", style="rounded,filled", fillcolor="#dcebfa"]
  f0b1 [label="b1", shape=ellipse, fillcolor=gray92]
  f0b2 [label="b2"]
  subgraph cluster_f0_3 { graph [label="switch", style="rounded,filled", fillcolor="#e1f3dc"]
  f0b5 [label="b5"]
  f0b7 [label="b7"]
  f0b9 [label="b9"]
  }
  f0b6 [label="b6", shape=ellipse, fillcolor=gray92]
  f0b3 [label="b3", shape=ellipse, fillcolor=gray92]
  }
  f0b4 [label="b4\nreturn", shape=ellipse, fillcolor=gray92]
  }
  f0b0 -> f0b1 [label=" "]
  f0b1 -> f0b2 [label=" "]
  f0b2 -> f0b5 [label=" T"]
  f0b2 -> f0b4 [label=" F, break"]
  f0b5 -> f0b7 [label=" 0"]
  f0b7 -> f0b6 [label=" break"]
  f0b5 -> f0b9 [label=" default"]
  f0b9 -> f0b6 [label=" break"]
  f0b6 -> f0b3 [label=" "]
  f0b3 -> f0b1 [label=" ", style=dashed, constraint=false]
}
