// test lane isa=avx512
// run: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 -> 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18
// buffer 1: -> 6 9 12 15 18 21 24 27 30 33 36 39 42 45 48 51
// Neighbouring invocations read neighbouring words, so each read is one load. Gathers serve only a gang that
// reaches past the end.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer In { int values[]; };
layout(binding = 1) buffer Out { int sums[]; };
void main() {
    uint x = gl_GlobalInvocationID.x;
    sums[x] = values[x] + values[x + 1] + values[x + 2];
}
// ==== test lane isa=avx512
b0:
    r2: scalar = frame
    r4: scalar = load [r2 + 8] from b32
    r5: scalar = load [r2 + 16] from b32
    r6: scalar = load [r2 + 24] from b32
    r7: scalar = 0
    r8: scalar = load [r2 + 104] from b32
    r9: scalar = 16
    r10: scalar = imul r8, r9
    r12: scalar = load [r2 + 112] from b32
    r14: vector = words 0x00000000 0x00000001 0x00000002 0x00000003 0x00000004 0x00000005 0x00000006 0x00000007 0x00000008 0x00000009 0x0000000a 0x0000000b 0x0000000c 0x0000000d 0x0000000e 0x0000000f
    r16: vector = words 0x00000010 0x00000011 0x00000012 0x00000013 0x00000014 0x00000015 0x00000016 0x00000017 0x00000018 0x00000019 0x0000001a 0x0000001b 0x0000001c 0x0000001d 0x0000001e 0x0000001f
    r18: vector = broadcast.b32 r12
    r23: scalar = 1
    r29: vector = splat 0x20000000
    r33: scalar = 2
    r36: scalar = 4
    r38: scalar = load_address [r2 + 56]
    r39: scalar = load [r2 + 64] from b32
    r42: scalar = 536870882
    r44: scalar = 127
    r45: scalar = smax r39, r44
    r46: scalar = -127
    r47: scalar = iadd r45, r46
    r55: vector = words 0x00000001 0x00000002 0x00000003 0x00000004 0x00000005 0x00000006 0x00000007 0x00000008 0x00000009 0x0000000a 0x0000000b 0x0000000c 0x0000000d 0x0000000e 0x0000000f 0x00000010
    r58: vector = words 0x00000011 0x00000012 0x00000013 0x00000014 0x00000015 0x00000016 0x00000017 0x00000018 0x00000019 0x0000001a 0x0000001b 0x0000001c 0x0000001d 0x0000001e 0x0000001f 0x00000020
    r64: scalar = 3
    r66: scalar = -3
    r117: scalar = 8
    r126: vector = words 0x00000002 0x00000003 0x00000004 0x00000005 0x00000006 0x00000007 0x00000008 0x00000009 0x0000000a 0x0000000b 0x0000000c 0x0000000d 0x0000000e 0x0000000f 0x00000010 0x00000011
    r129: vector = words 0x00000012 0x00000013 0x00000014 0x00000015 0x00000016 0x00000017 0x00000018 0x00000019 0x0000001a 0x0000001b 0x0000001c 0x0000001d 0x0000001e 0x0000001f 0x00000020 0x00000021
    r146: scalar = load_address [r2 + 72]
    r147: scalar = load [r2 + 84] from b32
    r148: scalar = smax r147, r44
    r149: scalar = iadd r148, r46
    r172: scalar = 32
    jump b1(r5)
b1(r0: scalar):
    jump b2(r7)
b2(r1: scalar):
    jump b3
b3:
    r11: scalar = iadd r1, r10
    r13: vector = broadcast.b32 r1
    r15: vector = iadd.b32 r13, r14
    r17: vector = iadd.b32 r13, r16
    r19: mask = slt.b32 r15, r18
    r20: mask = slt.b32 r17, r18
    r22: scalar = any.b32 r19, r20
    branch r22, b12, b13
b12:
    jump b8
b13:
    jump b9
b8:
    r24: scalar = iadd r11, r23
    r37: scalar = imul r11, r36
    r43: scalar = iadd r37, r36
    r48: scalar = all_below r24, r42, r43, r47
    branch r48, b14, b15
b14:
    prefetch [r38 + r43 + 4096]
    prefetch [r38 + r43 + 4160]
    r51: vector = load.b32 [r38 + r43] from b32
    r52: vector = load.b32 [r38 + r43 + 64] from b32
    jump b16(r51, r52)
b15: ; cold
    r56: vector = broadcast.b32 r11
    r57: vector = iadd.b32 r56, r55
    r59: vector = iadd.b32 r56, r58
    r60: vector = umin.b32 r57, r29
    r61: vector = umin.b32 r59, r29
    r62: vector = shl.b32 r60, r33
    r63: vector = shl.b32 r61, r33
    r65: scalar = smax r39, r64
    r67: scalar = iadd r65, r66
    r68: vector = broadcast.b32 r67
    r69: mask = ult.b32 r62, r68
    r70: mask = ult.b32 r63, r68
    r71: mask = and.b32 r19, r69
    r72: mask = and.b32 r20, r70
    r73: vector = gather.b32 r38, r62, r71 * 1
    r74: vector = gather.b32 r38, r63, r72 * 1
    jump b16(r73, r74)
b16(r53: vector, r54: vector):
    r82: scalar = imul r11, r36
    r83: scalar = all_below r11, r42, r82, r47
    branch r83, b17, b18
b17:
    prefetch [r38 + r82 + 4096]
    prefetch [r38 + r82 + 4160]
    r86: vector = load.b32 [r38 + r82] from b32
    r87: vector = load.b32 [r38 + r82 + 64] from b32
    jump b19(r86, r87)
b18: ; cold
    r90: vector = broadcast.b32 r11
    r91: vector = iadd.b32 r90, r14
    r92: vector = iadd.b32 r90, r16
    r93: vector = umin.b32 r91, r29
    r94: vector = umin.b32 r92, r29
    r95: vector = shl.b32 r93, r33
    r96: vector = shl.b32 r94, r33
    r97: scalar = smax r39, r64
    r98: scalar = iadd r97, r66
    r99: vector = broadcast.b32 r98
    r100: mask = ult.b32 r95, r99
    r101: mask = ult.b32 r96, r99
    r102: mask = and.b32 r19, r100
    r103: mask = and.b32 r20, r101
    r104: vector = gather.b32 r38, r95, r102 * 1
    r105: vector = gather.b32 r38, r96, r103 * 1
    jump b19(r104, r105)
b19(r88: vector, r89: vector):
    r106: vector = iadd.b32 r88, r53
    r107: vector = iadd.b32 r89, r54
    r108: scalar = iadd r11, r33
    r116: scalar = imul r11, r36
    r118: scalar = iadd r116, r117
    r119: scalar = all_below r108, r42, r118, r47
    branch r119, b20, b21
b20:
    prefetch [r38 + r118 + 4096]
    prefetch [r38 + r118 + 4160]
    r122: vector = load.b32 [r38 + r118] from b32
    r123: vector = load.b32 [r38 + r118 + 64] from b32
    jump b22(r122, r123)
b21: ; cold
    r127: vector = broadcast.b32 r11
    r128: vector = iadd.b32 r127, r126
    r130: vector = iadd.b32 r127, r129
    r131: vector = umin.b32 r128, r29
    r132: vector = umin.b32 r130, r29
    r133: vector = shl.b32 r131, r33
    r134: vector = shl.b32 r132, r33
    r135: scalar = smax r39, r64
    r136: scalar = iadd r135, r66
    r137: vector = broadcast.b32 r136
    r138: mask = ult.b32 r133, r137
    r139: mask = ult.b32 r134, r137
    r140: mask = and.b32 r19, r138
    r141: mask = and.b32 r20, r139
    r142: vector = gather.b32 r38, r133, r140 * 1
    r143: vector = gather.b32 r38, r134, r141 * 1
    jump b22(r142, r143)
b22(r124: vector, r125: vector):
    r144: vector = iadd.b32 r106, r124
    r145: vector = iadd.b32 r107, r125
    r150: scalar = all_below r11, r42, r82, r149
    branch r150, b23, b24
b23:
    prefetch [r146 + r82 + 4096]
    prefetch [r146 + r82 + 4160]
    store_masked.b32 [r146 + r82], r144, r19
    store_masked.b32 [r146 + r82 + 64], r145, r20
    jump b25
b24: ; cold
    r155: vector = broadcast.b32 r11
    r156: vector = iadd.b32 r155, r14
    r157: vector = iadd.b32 r155, r16
    r158: vector = umin.b32 r156, r29
    r159: vector = umin.b32 r157, r29
    r160: vector = shl.b32 r158, r33
    r161: vector = shl.b32 r159, r33
    r162: scalar = smax r147, r64
    r163: scalar = iadd r162, r66
    r164: vector = broadcast.b32 r163
    r165: mask = ult.b32 r160, r164
    r166: mask = ult.b32 r161, r164
    r167: mask = and.b32 r19, r165
    r168: mask = and.b32 r20, r166
    scatter.b32 r146, r160, r144, r167 * 1
    scatter.b32 r146, r161, r145, r168 * 1
    jump b25
b25:
    jump b9
b9:
    jump b11
b11:
    r173: scalar = iadd r1, r172
    r174: scalar = slt r173, r4
    branch r174, b26, b27
b26:
    jump b2(r173)
b27:
    r175: scalar = iadd r0, r23
    r176: scalar = slt r175, r6
    branch r176, b28, b29
b28:
    jump b1(r175)
b29:
    return 0
