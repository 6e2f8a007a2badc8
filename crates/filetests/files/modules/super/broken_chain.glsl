// test link
// output: frag: >third 0, >fourth 1
// An override without `super` drops all the bodies before it, with their outputs.
#pragma MSP stage(fragment)
virtual void main() { out float first = 1.0; }
override void main() { super.main(); out float second = first; }
override void main() { out float third = 3.0; }
override void main() { super.main(); out float fourth = third; }
