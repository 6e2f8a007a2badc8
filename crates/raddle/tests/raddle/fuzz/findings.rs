//! What fuzzing has found, one kind of fault to a test.

use raddle::pixel::{Mode, Options, Text};

#[test]
fn a_number_that_only_rounds_to_a_whole_one_is_not_written_as_that() {
    let text = Text { name: "", text: "1e-50 -2.00000001 2.0 + +" };
    let (written, _) = text.to_postfix(Mode::Sample, &Options::default()).unwrap();
    assert_eq!(written, "5e-324 -2.0000000000000004 2 + +");
}
