//! The way of a clip's planes through the stages, to the planes of the output.

use raddle_ir::clip::{Family, Shape};
use raddle_ir::kernel::Size;

use super::stage::{Reference, Script};
use super::{Image, Plan, Scaler, check_clip, sides};
use crate::parse::Stage;
use crate::{Clip, Error, Hooks};

/// The planner's state.
pub(super) struct Route<'a> {
    pub(super) plan: Plan,
    pub(super) scripts: Vec<Script<'a>>,
    pub(super) reference: Reference,
    pub(super) scaler: Scaler,
    /// The bytes of GLSL in the user's passes so far.
    pub(super) written_bytes: usize,
}

/// The planes of a source after their own hooks, each at its own size.
struct Planes {
    /// Luma, or red, green and blue.
    first: Image,
    chroma: Option<Image>,
    alpha: Option<Image>,
}

impl Plan {
    /// Plans the passes of `files`. Each of the `parameters` is a name and a value, as a user writes them.
    pub fn for_hooks(
        files: &[Hooks],
        parameters: &[(String, String)],
        input: &Clip,
        output: &Clip,
        scaler: Scaler,
    ) -> Result<Self, Error> {
        check_clip(input)?;
        check_clip(output)?;
        if output.alpha.is_some() && input.alpha.is_none() {
            return Err(Error::Arguments("the output has alpha, but the input has none".into()));
        }
        let mut route = Route::new(input.shape.size, output.shape.size, scaler);
        route.add_files(files, parameters)?;
        let planes = route.hook_planes(0, input)?;
        if route.is_direct(input, output) {
            route.export_planes(planes, input, output);
        } else {
            let image = route.merge(planes, input)?;
            let image = route.scale(image)?;
            route.finish(image, output)?;
        }
        route.plan.warnings = route.scripts.iter().filter_map(|it| it.warning(input)).collect();
        Ok(route.plan)
    }
}

/// The corner and the extent of a picture that fills `size`.
fn filling(size: Size) -> [[f64; 2]; 2] {
    [[0.0; 2], sides(size).map(f64::from)]
}

impl Route<'_> {
    pub(super) fn new(source: Size, target: Size, scaler: Scaler) -> Self {
        let reference = Reference { source, target, size: source, corner: [0.0; 2] };
        Self { plan: Plan::default(), scripts: Vec::new(), reference, scaler, written_bytes: 0 }
    }

    /// The clip with this number as full-range RGB.
    pub(super) fn decode(&mut self, number: usize, clip: &Clip) -> Result<Image, Error> {
        let planes = self.hook_planes(number, clip)?;
        self.merge(planes, clip)
    }

    fn hook_planes(&mut self, number: usize, clip: &Clip) -> Result<Planes, Error> {
        let mut hook = |stage, number, clip: &Clip, planes: &[usize]| {
            let image = self.plan.import(number, clip, planes);
            self.run(stage, image)
        };
        let Shape { family, size, .. } = clip.shape;
        let first = match family {
            Family::Rgb => hook(Stage::Rgb, number, clip, &[0, 1, 2])?,
            _ => hook(Stage::Luma, number, clip, &[0])?,
        };
        let chroma = (family == Family::Yuv)
            .then(|| hook(Stage::Chroma, number, clip, &[1, 2]))
            .transpose()?;
        let alpha = clip
            .alpha
            .map(|sample| Clip::new(Shape::new(Family::Gray, sample, size.width, size.height)));
        let alpha = alpha.map(|clip| hook(Stage::Alpha, number + 1, &clip, &[0])).transpose()?;
        Ok(Planes { first, chroma, alpha })
    }

    /// Whether each plane can go straight to the output, so that one which no pass changes stays exact.
    fn is_direct(&self, input: &Clip, output: &Clip) -> bool {
        let has_planes = match (input.shape.family, output.shape.family) {
            (Family::Yuv, Family::Yuv | Family::Gray) => input.matrix == output.matrix,
            (from, to) => (from, to) == (Family::Gray, Family::Gray),
        };
        let is_early =
            |stage| matches!(stage, Stage::Luma | Stage::Chroma | Stage::Rgb | Stage::Alpha);
        has_planes && self.hooked_stages().all(is_early)
    }

    fn export_planes(
        &mut self,
        Planes { first, chroma, alpha }: Planes,
        input: &Clip,
        output: &Clip,
    ) {
        let chroma = chroma.filter(|_| output.shape.family == Family::Yuv);
        let [luma, ..] = self.fit(first, output, 0).view.planes;
        let [cb, cr, ..] =
            chroma.map(|image| self.fit(image, output, 1).view.planes).unwrap_or_default();
        for (number, plane) in [luma, cb, cr].into_iter().enumerate().take(output.shape.planes()) {
            let line = input.levels(number).inverse().then(output.levels(number));
            self.plan.export(plane, output.shape.sample, line.then(output.seen(number).inverse()));
        }
        let alpha = alpha.and_then(|image| self.fit(image, output, 0).view.planes[0]);
        self.plan.export_alpha(alpha, output);
    }

    /// Resamples `image` to be a plane of `clip`.
    fn fit(&mut self, image: Image, clip: &Clip, plane: usize) -> Image {
        self.plan.resample(image, clip.shape.plane_size(plane), clip.extent(plane), self.scaler)
    }

    /// Brings all planes to the size of the first, and goes on to the stage `MAIN`.
    fn merge(
        &mut self,
        Planes { first, chroma, alpha }: Planes,
        clip: &Clip,
    ) -> Result<Image, Error> {
        // Whole texels of the offset are undone now. The fraction waits for the scaler, so that luma is
        // filtered only once.
        let (size, place) = (first.view.size, [first.corner.map(f64::fract), first.extent]);
        let first = self.plan.resample(first, size, place, self.scaler);
        let mut beside = |image: Option<Image>, stage| {
            let Some(image) = image else { return Ok([None; 4]) };
            let image = self.plan.resample(image, size, place, self.scaler);
            self.run(stage, image).map(|image| image.view.planes)
        };
        let ([cb, cr, ..], [alpha, ..]) =
            (beside(chroma, Stage::ChromaScaled)?, beside(alpha, Stage::AlphaScaled)?);
        let merged = first.with_planes(match (clip.shape.family, first.view.planes) {
            (Family::Rgb, [red, green, blue, _]) => [red, green, blue, alpha],
            (_, [luma, ..]) => [luma, cb, cr, alpha],
        });

        (self.reference.size, self.reference.corner) = (size, first.corner);
        let native = self.run(Stage::Native, merged)?;
        let rgb = self.plan.transform(native, clip.decoding());
        self.run(Stage::Main, rgb)
    }

    /// Takes RGB to the final size, and through the stage `PREOUTPUT`.
    fn scale(&mut self, mut image: Image) -> Result<Image, Error> {
        let is_sigmoid = self.hooked_stages().any(|stage| stage == Stage::Sigmoid);
        let is_linear = is_sigmoid || self.hooked_stages().any(|stage| stage == Stage::Linear);
        for (is_wanted, function, stage) in
            [(is_linear, "linearize", Stage::Linear), (is_sigmoid, "sigmoidize", Stage::Sigmoid)]
        {
            if is_wanted {
                image = self.plan.curve(image, function);
                image = self.run(stage, image)?;
            }
        }
        image = self.run(Stage::PreKernel, image)?;
        let target = self.reference.target;
        image = self.plan.resample(image, target, filling(target), self.scaler);
        image = self.run(Stage::PostKernel, image)?;
        for (is_wanted, function, stage) in [
            (is_sigmoid, "unsigmoidize", Stage::Scaled),
            (is_linear, "delinearize", Stage::PreOutput),
        ] {
            if is_wanted {
                image = self.plan.curve(image, function);
            }
            image = self.run(stage, image)?;
        }
        Ok(image)
    }

    /// Turns RGB of the final size into the planes of `output`.
    pub(super) fn finish(&mut self, image: Image, output: &Clip) -> Result<(), Error> {
        let encoded = self.plan.transform(image, output.encoding());
        // No scaler is left to undo an offset that a late pass claims.
        let image = Image::whole(self.run(Stage::Output, encoded)?.view);
        let [first, second, third, alpha] = image.view.planes;
        let chroma = image.with_planes([second, third, None, None]);
        let [second, third, ..] = self.fit(chroma, output, 1).view.planes;
        for (number, plane) in
            [first, second, third].into_iter().enumerate().take(output.shape.planes())
        {
            self.plan.export(plane, output.shape.sample, output.seen(number).inverse());
        }
        self.plan.export_alpha(alpha, output);
        Ok(())
    }
}
