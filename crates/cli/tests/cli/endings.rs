//! What is left when a command cannot finish, and outputs that are no plain files.

use crate::Folder;
use crate::pixel::{encode, y4m};

const SHADER: &str = "#version 450\nvoid main() {}\n";

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = Folder::new("pipe");
    for (args, input) in [
        (&["run", "-", "-o", "-", "--format", "gray8", "--frames", "100000"][..], "N"),
        (&["run", "-", "-o", "-", "--size", "8x8"], "N"),
        (&["compile", "-fshader-stage=comp", "-", "-o", "-"], SHADER),
    ] {
        let mut child = folder.command(args).spawn().unwrap();
        drop(child.stdout.take());
        std::io::Write::write_all(child.stdin.as_mut().unwrap(), input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(141), Vec::new()), "{args:?}");
    }
}

#[test]
fn an_input_that_is_cut_anywhere_is_refused() {
    let folder = Folder::new("cut");
    folder.write("a.comp", SHADER);
    let spirv = folder.pipe(&["compile", "a.comp", "-o", "-"], &[]).stdout;
    let png = encode(2, png::ColorType::Rgb, png::BitDepth::Eight, &[7; 12]);
    let (video, alpha) =
        (y4m("W2 H1 Cmono", &[&[1, 2], &[3, 4]]), y4m("W1 H1 C444alpha", &[&[1; 4]]));
    let run = &["run", "-e", "x", "cut", "-o", "out"][..];
    for (args, whole, lengths) in [
        (run, &png, &[0, 5, 20, 40, png.len() - 20, png.len() - 1][..]),
        (run, &video, &[12, 22, 25, 28, 29, 33, 35, 37]),
        (run, &alpha, &[alpha.len() - 1]),
        (&["compile", "--spirv", "cut", "-o", "out"], &spirv, &[8, 41, spirv.len() - 4]),
    ] {
        for &length in lengths {
            folder.write("cut", &whole[..length]);
            let message = folder.fail(1, args);
            assert!(message.starts_with("error: ") && message.contains("cut"), "{message}");
            assert_eq!(folder.names(), ["a.comp", "cut"]);
        }
    }
}

#[test]
fn the_null_device_is_an_output() {
    let folder = Folder::new("null");
    let null = if cfg!(windows) { "NUL" } else { "/dev/null" };
    folder.write("a.comp", SHADER);
    folder.succeed(&["compile", "a.comp", "-o", null]);
    folder.succeed(&["run", "-e", "1", "--size", "2x2", "-o", null]);
    assert_eq!(folder.names(), ["a.comp"]);
}

#[cfg(unix)]
pub(crate) mod unix {
    use std::io::{Read, Write};
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::process::{Child, Command, Output};

    use super::*;

    const BLANK: [&str; 6] = ["run", "-e", "65", "--format=gray8", "--size=1x1", "-o"];
    const CLIP: &str = "YUV4MPEG2 W1 H1 F25:1 Ip A1:1 Cmono\nFRAME\nA";

    /// Runs a script in which `raddle` is the command, and `$@` are `args`.
    fn shell(folder: &Folder, script: &str, args: &[&str]) -> Output {
        let script = format!("raddle() {{ $RADDLE_EMULATOR \"$0\" \"$@\"; }}; {script}");
        let mut command = Command::new("sh");
        command
            .args(["-c", &script, crate::RADDLE])
            .args(args)
            .current_dir(&folder.0)
            .output()
            .unwrap()
    }

    /// A limit on the size of files fails a write midway, as a full disk does.
    #[test]
    fn a_full_disk_leaves_the_old_output() {
        let folder = Folder::new("full");
        folder.write("a.comp", format!("{SHADER}// {}", "long ".repeat(20_000)));
        folder.write("out", "precious");
        for args in [
            &["run", "-e", "X Y * 255 %", "--size=400x400", "-o", "out"][..],
            &["run", "-e", "N", "--size=80x80", "--format=gray8", "--frames=50", "-o", "out"],
            &["compile", "-g", "a.comp", "-o", "out"],
        ] {
            let output = shell(&folder, "ulimit -f 64; raddle \"$@\"", args);
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(message.starts_with("error: cannot write out: File too large"), "{message}");
            assert_eq!((output.status.code(), folder.read("out")), (Some(1), b"precious".into()));
            assert_eq!(folder.names(), ["a.comp", "out"]);
        }
        if cfg!(target_os = "linux") {
            for script in ["raddle \"$@\" /dev/full", "raddle \"$@\" - >/dev/full"] {
                let output = shell(&folder, script, &BLANK);
                assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
                assert_eq!(output.status.code(), Some(1));
            }
        }
    }

    pub(crate) fn send(signal: &str, child: &Child) {
        let script = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    /// With `ends_input`, the signal also ends what feeds the command, as Ctrl-C does in a pipeline.
    #[test]
    fn a_signal_leaves_no_file() {
        let folder = Folder::new("signal");
        for (signal, ends_input, status, word) in [
            ("INT", false, 130, "interrupted"),
            ("INT", true, 130, "interrupted"),
            ("TERM", false, 143, "terminated"),
            ("ALRM", false, 142, "terminated"),
        ] {
            let mut child =
                folder.command(&["run", "-e", "x", "-", "-o", "out.y4m"]).spawn().unwrap();
            let mut input = child.stdin.take();
            input.as_mut().unwrap().write_all(CLIP.as_bytes()).unwrap();
            while folder.names().iter().all(|name| folder.read(name).is_empty()) {
                assert_eq!(child.try_wait().unwrap(), None);
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            send(signal, &child);
            input.take_if(|_| ends_input);
            let output = child.wait_with_output().unwrap();
            assert_eq!((output.status.code(), folder.names()), (Some(status), Vec::new()));
            assert!(output.stderr.starts_with(word.as_bytes()));
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_hangup_leaves_no_file_unless_it_is_ignored() {
        for (action, status, names) in [("default", 129, &[][..]), ("ignore", 0, &["out"])] {
            let script = format!(
                "{{ printf '{CLIP}'; until ls -A | grep -q tmp; do sleep 0.01; done; kill -HUP $(ls -A | cut -d- -f2); }} |
                env --{action}-signal=HUP $RADDLE_EMULATOR \"$0\" run -e x - -o out"
            );
            let folder = Folder::new("hangup");
            assert_eq!(shell(&folder, &script, &[]).status.code(), Some(status));
            assert_eq!(folder.names(), names);
        }
    }

    /// An emulator would need the memory itself.
    #[test]
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    fn a_lack_of_memory_is_a_failure_like_another() {
        let folder = Folder::new("memory");
        let huge = ["run", "-e", "x", "--size=16000x16000", "--format=rgb16", "-o", "out.png"];
        let output = shell(&folder, "ulimit -v 300000; raddle \"$@\"", &huge);
        assert!(output.stderr.starts_with(b"error: out of memory"), "{output:?}");
        assert_eq!((output.status.code(), folder.names()), (Some(1), Vec::new()));
    }

    #[test]
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    fn work_goes_on_without_the_threads_that_the_system_refuses() {
        let folder = Folder::new("no-threads");
        for frames in ["--frames=1", "--frames=9"] {
            let args = [
                "run",
                "-e",
                "X Y + N +",
                "--size=64x64",
                frames,
                "--threads=4",
                "--format=gray8",
                "-o",
                "-",
            ];
            // No stack of this size fits.
            let output =
                shell(&folder, "ulimit -v 900000; RUST_MIN_STACK=2000000000 raddle \"$@\"", &args);
            assert!(output.status.success() && output.stdout == folder.pipe(&args, &[]).stdout);
        }
    }

    #[test]
    fn a_compilation_can_be_interrupted() {
        let folder = Folder::new("signal-compile");
        let mut child = folder.command(&["compile", "-fshader-stage=comp", "-"]).spawn().unwrap();
        // This is more than a pipe holds, so the command is reading once it has been written.
        let mut input = child.stdin.take().unwrap();
        input.write_all(&[b' '; 1 << 21]).unwrap();
        send("INT", &child);
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(130), &b"interrupted\n"[..]));
    }

    #[test]
    fn descriptors_are_written_and_not_replaced() {
        let folder = Folder::new("descriptors");
        let script = "{ echo first; raddle \"$@\" /dev/stdout; echo last; } >a
            echo first >b; raddle \"$@\" /dev/fd/3 3>>b; raddle \"$@\" /dev/stderr";
        assert_eq!(shell(&folder, script, &BLANK).stderr, CLIP.as_bytes());
        assert_eq!(folder.read("a"), format!("first\n{CLIP}last\n").as_bytes());
        assert_eq!(folder.read("b"), format!("first\n{CLIP}").as_bytes());
    }

    #[test]
    fn a_fifo_stays_a_fifo() {
        let (folder, mut text) = (Folder::new("fifo"), String::new());
        let fifo = folder.0.join("fifo");
        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        let mut child = folder.command(&[&BLANK[..], &["fifo"]].concat()).spawn().unwrap();
        std::fs::File::open(&fifo).unwrap().read_to_string(&mut text).unwrap();
        assert!(child.wait().unwrap().success() && fifo.metadata().unwrap().file_type().is_fifo());
        assert_eq!(text, CLIP);
    }

    #[test]
    fn links_are_followed_and_permissions_kept() {
        let folder = Folder::new("links");
        std::fs::create_dir(folder.0.join("sub")).unwrap();
        for (link, target) in [("link", "sub/next"), ("sub/next", "../real"), ("loop", "loop")] {
            symlink(target, folder.0.join(link)).unwrap();
        }
        folder.succeed(&[&BLANK[..], &["link"]].concat());
        assert_eq!(folder.read("real"), CLIP.as_bytes());
        folder.write("real", "old");
        std::fs::set_permissions(folder.0.join("real"), PermissionsExt::from_mode(0o604)).unwrap();
        folder.succeed(&[&BLANK[..], &["link"]].concat());
        let mode = folder.0.join("real").metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((folder.read("real"), mode), (CLIP.into(), 0o604));
        assert!(folder.0.join("link").is_symlink());
        assert!(folder.fail(1, &[&BLANK[..], &["loop"]].concat()).contains("form a loop"));
    }
}
