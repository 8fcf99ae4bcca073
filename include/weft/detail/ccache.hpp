/// `weft c++` includes this when ccache asks it to preprocess a file.
///
/// ccache cannot see the clang or the plugin behind `weft-c++`, so their identity goes into the
/// text that it hashes. That this comment says __TIME__ makes it look at that text every time.
#pragma once

#ifdef WEFT_TOOLCHAIN_PRAGMA
_Pragma(WEFT_TOOLCHAIN_PRAGMA)
#endif
