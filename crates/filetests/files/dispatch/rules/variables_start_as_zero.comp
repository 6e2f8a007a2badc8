// test run
// run: 9*4 -> 0*4
// groups: 4
// finds: 9: uninitialized shared memory: invocation (0, 0, 0) of workgroup (0, 0, 0) reads `common_`, which nothing has written (4 times)
// No variable keeps a value from an earlier workgroup or call.
#version 450
layout(binding = 0) buffer Out { uint seen[]; };
shared uint common_;
uint private_[2];
uint local(uint i) { uint array[2], old = array[i]; array[i] = 5; return old; }
void main() {
    uint i = gl_WorkGroupID.x % 2;
    local(i);
    seen[gl_WorkGroupID.x] = common_ + private_[i] + local(i);
    common_ = private_[0] = private_[1] = 7;
}
