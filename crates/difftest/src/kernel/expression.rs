//! Expressions, which have no side effects. Each comes from a template with these holes:
//!
//! | Hole | Filled with |
//! |---|---|
//! | `$v`, `$c` | A `uint`, a condition |
//! | `$w` | A `uint` that only some invocations may compute |
//! | `$u` | A `uint` that is the same throughout the workgroup |
//! | `$k`, `$s` | A small literal that is not 0, and a small uniform number |
//! | `$i` | An id of the invocation |
//! | `$N`, `$T` | The number of invocations of the workgroup, and of the dispatch |
//! | `[[a b]]` | One of the words |

use super::{Flow, Writer};

const ARITHMETIC: &[&str] = &[
    "($v [[+ + - * & | ^]] $v)",
    "($v [[+ * / % << >>]] $k)",
    "($v [[/ %]] ($v % 13u + 1u))",
    "($v [[<< >>]] ($v & 31u))",
    "uint(int($v) [[>> /]] int($k))",
    "[[min max]]($v, $v)",
    "uint([[min max]](int($v), int($v)))",
    "($c ? $w : $w)",
    "uint($c)",
    "uint([[bitCount findMSB findLSB bitfieldReverse]]($v))",
    "uint([[uint8_t int8_t uint16_t int16_t]]($v))",
    "uint(uint64_t($v) * $v >> [[7 32 40]])",
    "uint(float($v & 255u) * 0.5 + float($v % 9u))",
    "uvec3($v, $v, $k)[$v % 3u]",
];

/// These give what only the rules of the CPU define.
const WILD: &[&str] = &[
    "($v [[/ %]] ($v & 3u))",
    "uint(int($v) / (int($v & 3u) - 2))",
    "($v [[<< >>]] ($v + me))",
    "uint(int(float(int($v + me)) * 4.0))",
    "uint(float(int($v + me)) * 4.0)",
    "uvec3($v, $v, $k)[$v + me]",
];

const CONDITIONS: &[&str] = &[
    "($v [[< <= > >=]] $v)",
    "(int($v) [[< >]] int($v))",
    "($v % $k [[== !=]] 0u)",
    "(($v & $k) [[== !=]] 0u)",
    "($c [[&& ||]] $w % 3u != 1u)",
];

const CONDITIONS_ON_IDS: &[&str] =
    &["($i [[< < >= == !=]] $s)", "(me [[< >=]] $u % $N)", "(id < $T - $k)", "($i % $k == 0u)"];

const SUBGROUP: &[&str] = &[
    "subgroup[[Add Mul Min Max And Or Xor]]($v)",
    "subgroup[[Inclusive Exclusive]][[Add Add Mul Min Max And Or Xor]]($v)",
    "uint(subgroup[[Min Max InclusiveMin ExclusiveMax]](int($v)))",
    "uint(subgroup[[Add Min Max InclusiveAdd ExclusiveAdd]](float($v & 255u)))",
    "subgroupClustered[[Add Min Xor]]($v, [[1u 2u 4u 8u]])",
    "subgroupBroadcastFirst($v)",
    "subgroupBallot($c).x",
    "subgroupBallot[[BitCount InclusiveBitCount ExclusiveBitCount]](subgroupBallot($c))",
    "uint(subgroup[[All Any]]($c))",
    "uint(subgroupAllEqual($v))",
    "uint(subgroupElect())",
    "gl_[[SubgroupID NumSubgroups SubgroupInvocationID SubgroupLtMask.x SubgroupGeMask.x]]",
];

/// These read other invocations, which must be running.
const SHUFFLES: &[&str] = &["subgroupShuffle($v, $v % lanes)", "subgroupBroadcast($v, 0u)"];

/// For these, each subgroup must be full too.
const FULL_SHUFFLES: &[&str] = &[
    "subgroupShuffleXor($v, $v & 7u)",
    "(subgroupShuffleUp($v, 2u) * uint(gl_SubgroupInvocationID >= 2u))",
    "(subgroupShuffleDown($v, 3u) * uint(gl_SubgroupInvocationID < 5u))",
    "subgroupQuadSwap[[Horizontal Vertical Diagonal]]($v)",
    "subgroupQuadBroadcast($v, [[0u 3u]])",
];

const IDS: &str =
    "[[id id id me me place at.x at.y gl_LocalInvocationID.x gl_LocalInvocationID.y]]";

impl Writer {
    /// Fills the holes of `template` with expressions of this depth, which are all uniform if asked.
    pub(super) fn fill(&mut self, template: &str, depth: u32, is_uniform: bool) -> String {
        if let Some((before, rest)) = template.split_once("[[")
            && let Some((words, after)) = rest.split_once("]]")
        {
            let word = self.pick(&words.split(' ').collect::<Vec<_>>());
            return self.fill(&format!("{before}{word}{after}"), depth, is_uniform);
        }
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_string();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "v" => self.value(depth, is_uniform),
                "w" => self.at_most(Flow::Divergent, |this| this.value(depth, is_uniform)),
                "u" => self.value(depth, true),
                "c" => self.condition(depth, is_uniform),
                "k" => format!("{}u", self.pick(&[1, 2, 2, 3, 4, 5, 7, 8, 12, 16])),
                "s" if self.rng.bool() => format!("{}u", self.rng.u32(..32)),
                "s" => format!("({} % 32u)", self.value(0, true)),
                "i" => self.fill(IDS, 0, false),
                "N" => format!("{}u", self.size()),
                "T" => format!("{}u", self.total()),
                _ => unreachable!("`${hole}` is no hole"),
            };
            text += rest;
        }
        text
    }

    pub(super) fn value(&mut self, depth: u32, is_uniform: bool) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(is_uniform) };
        let has_subgroups = self.features.subgroups && !is_uniform && self.flow > Flow::Unknown;
        let are_all_running = has_subgroups && self.flow == Flow::Uniform && !self.features.exits;
        let templates = match self.rng.u32(..20) {
            0..2 => return self.leaf(is_uniform),
            2..8 => return self.read(depth, is_uniform),
            8..11 if has_subgroups => SUBGROUP,
            11 if are_all_running => SHUFFLES,
            12 if are_all_running && self.size().is_multiple_of(16) => FULL_SHUFFLES,
            13 if self.features.wildness && !is_uniform => WILD,
            _ => ARITHMETIC,
        };
        let template = self.pick(templates);
        self.fill(template, depth, is_uniform)
    }

    pub(super) fn condition(&mut self, depth: u32, is_uniform: bool) -> String {
        let is_on_ids = !is_uniform && self.chance(0.4);
        let template = self.pick(if is_on_ids { CONDITIONS_ON_IDS } else { CONDITIONS });
        self.fill(template, depth.saturating_sub(1), is_uniform)
    }

    fn leaf(&mut self, is_uniform: bool) -> String {
        let usable = self.variables.iter().filter(|it| it.is_uniform || !is_uniform);
        let names: Vec<_> = usable.map(|it| it.name.clone()).collect();
        let template = match self.rng.u32(..10) {
            0..5 if !names.is_empty() => return self.pick(&names),
            0..7 if !is_uniform => "[[$i $i hash]]",
            7 => "[[$k $k 0u 255u 0x80000000u 0xFFFFFFFFu 0x9E3779B9u]]",
            _ => "[[pushed.x pushed.y pushed.z pushed.w group gl_WorkGroupID.x]]",
        };
        self.fill(template, 0, is_uniform)
    }
}
