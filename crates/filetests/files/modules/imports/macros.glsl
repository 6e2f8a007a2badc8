// test link -DGIVEN=2 -DNAME=inner
// check: vert:
// Only the caller's macros cross an import.
#define OUTER
import NAME;
#if defined(INNER) || GIVEN != 2
#error
#endif

#pragma MSP stage(vertex)
void main() {}
// ==== file inner.glsl
#if defined(OUTER) || GIVEN != 2
#error
#endif
#define INNER
#undef GIVEN
