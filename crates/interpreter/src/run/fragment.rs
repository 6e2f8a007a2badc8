//! Runs a fragment shader over a picture.
//!
//! A subgroup is four quads side by side, each of 2x2 pixels at even coordinates. The lanes beyond the
//! picture's edge are *helpers*: they compute, so that their neighbours have derivatives, but they write
//! no memory and no output. A lane that is discarded or demoted becomes one too.

use raddle_ir::dispatch::{Dispatch, TooManyJumps};
use raddle_ir::entity::Entity;
use raddle_ir::spirv::BuiltIn;

use super::{Machine, Memory, Subgroup};
use crate::Picture;
use crate::program::{LANES, Mask, Program, Register, Varying};

pub(crate) fn draw(
    program: &Program,
    picture: &mut Picture<'_>,
    dispatch: &mut Dispatch<'_>,
    print: &mut dyn FnMut(&str),
) -> Result<(), TooManyJumps> {
    let [width, height] = picture.size.map(|side| side as usize);
    let mut subgroup = Subgroup::new(program, dispatch);
    let memory = Memory::new(program, dispatch);
    let mut machine = Machine { program, memory, print, checker: None, stops: Vec::new() };
    for top in (0..height).step_by(2) {
        for left in (0..width).step_by(LANES / 2) {
            let pixel = |lane: usize| [left + lane / 4 * 2 + lane % 2, top + lane / 2 % 2];
            let inside = Mask::from_fn(|lane| pixel(lane)[0] < width && pixel(lane)[1] < height);
            for lane in 0..LANES {
                let centre = pixel(lane).map(|it| it as f32 + 0.5);
                subgroup.set_inputs(program, picture, lane, centre, !inside.has(lane));
            }
            subgroup.start(program, Mask::from_fn(|lane| inside.has(lane & !3)), !inside);
            while machine.turn(&mut subgroup)?.is_some() {}

            for lane in (!subgroup.flow.helpers).lanes() {
                let [x, y] = pixel(lane);
                for &Varying { register, location, component } in &program.outputs {
                    let attachment = picture.attachments.get_mut(location as usize);
                    if let Some(texel) = attachment.and_then(|it| it.get_mut(y * width + x)) {
                        texel[component] = subgroup.registers[register][lane] as u32;
                    }
                }
            }
        }
    }
    Ok(())
}

impl Subgroup {
    fn set_inputs(
        &mut self,
        program: &Program,
        picture: &Picture<'_>,
        lane: usize,
        centre: [f32; 2],
        is_helper: bool,
    ) {
        for (name, registers) in &program.built_ins {
            let value = built_in(*name, centre, is_helper).expect("it was decoded");
            for (register, component) in registers.clone().zip(value) {
                self.registers[Register::new(register)][lane] = component.into();
            }
        }
        for &Varying { register, location, component } in &program.inputs {
            self.registers[register][lane] = (picture.input)(location, centre)[component].into();
        }
    }
}

/// The bits of an input of the pixel with this centre, if a fragment shader has that input.
pub(super) fn built_in(name: BuiltIn, [x, y]: [f32; 2], is_helper: bool) -> Option<[u32; 4]> {
    match name {
        BuiltIn::FragCoord => Some([x, y, 0.0, 1.0].map(f32::to_bits)),
        BuiltIn::FrontFacing => Some([1; 4]),
        BuiltIn::HelperInvocation => Some([is_helper.into(); 4]),
        _ => None,
    }
}
