// test preprocess
// output: #version 450
// output: "N \"q\"" "4"
// `#` quotes its argument as it was written.
#version 450
#define s(a) #a
#define t(a) s(a)
#define N 4
s(N  "q") t(N)
