// test preprocess
// check: kept
// not: dropped
// In skipped text, a directive counts unless a comment or a splice hides it.
#version 450
#if 0
dropped / dropped // /* opens nothing
dropped # endif
dropped /* hides
#endif
*/ dropped
dropped \
#endif
dropped
    /* first */ #else
kept
#endif
