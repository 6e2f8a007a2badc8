// Some programs include this file. All that they expect of it is in shaderc.h.
#include "shaderc.h"
