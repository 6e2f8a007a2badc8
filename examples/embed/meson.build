# Compiles a shader into a C header with glslang's command, and with the options that DXVK gives it.
project('embed', 'c')

glslang = generator(
  find_program('glslang', 'glslangValidator'),
  output: '@BASENAME@.h',
  depfile: '@BASENAME@.h.d',
  arguments: [
    '--quiet', '--target-env', 'vulkan1.3', '--vn', '@BASENAME@', '--depfile', '@DEPFILE@',
    '@INPUT@', '-o', '@OUTPUT@',
  ],
)

executable('embed', 'main.c', glslang.process('fill.comp'))
