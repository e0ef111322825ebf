use std::time::{Duration, SystemTime};

use anyhow::bail;
use tempfile::TempDir;

use super::seal::{SEAL, files_below};
use super::*;

const BYTES: usize = 10_000;
/// Room for three entries and their seals.
const ROOM: u64 = 35_000;

fn name(stem: &str) -> String {
    format!("{stem}-{}", digest(&[stem]))
}

fn open(root: &TempDir, max_bytes: u64) -> Cache {
    Cache::at(root.path().into(), max_bytes)
}

fn write(path: PathBuf, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn age(path: PathBuf, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
    File::open(path).unwrap().set_modified(then).unwrap();
}

/// Whether it had to be built.
fn builds(cache: &Cache, stem: &str) -> bool {
    let mut is_built = false;
    let fill = |dir: &Path| {
        is_built = true;
        write(dir.join("lib/design.so"), &[7; BYTES]);
        Ok(())
    };
    let dir = cache.folder(&name(stem), fill).unwrap();
    assert_eq!(fs::read(dir.join("lib/design.so")).unwrap(), [7; BYTES]);
    is_built
}

fn has(root: &TempDir, stem: &str) -> bool {
    root.path().join(name(stem)).exists()
}

#[test]
fn a_damaged_entry_is_built_again_even_while_it_is_in_use() {
    let root = TempDir::new().unwrap();
    let (user, dir) = (open(&root, ROOM), root.path().join(name("a")));
    assert!(builds(&user, "a") && builds(&user, "b"));
    let others_seal = fs::read(root.path().join(name("b")).join(SEAL)).unwrap();
    for (file, contents) in [
        ("lib/design.so", Some(&[7; BYTES / 2][..])),
        ("lib/design.so", Some(&[8; BYTES])),
        ("lib/design.so", None),
        (SEAL, Some(b"")),
        (SEAL, Some(&others_seal)),
        (SEAL, None),
    ] {
        assert!(!builds(&open(&root, ROOM), "a"));
        match contents {
            Some(bytes) => write(dir.join(file), bytes),
            None => fs::remove_file(dir.join(file)).unwrap(),
        }
        assert!(builds(&open(&root, ROOM), "a"), "{file}");
    }
}

#[test]
fn the_entry_that_was_used_longest_ago_goes_first() {
    let root = TempDir::new().unwrap();
    for (stem, days) in [("a", 3), ("b", 2), ("c", 1)] {
        builds(&open(&root, ROOM), stem);
        age(root.path().join(name(stem)).join(SEAL), days);
    }
    assert!(!builds(&open(&root, ROOM), "a"));
    builds(&open(&root, ROOM), "d");
    assert_eq!(["a", "b", "c", "d"].map(|stem| has(&root, stem)), [true, false, true, true]);
    assert_eq!(fs::read_dir(&root).unwrap().count(), 3 * 3);
}

#[test]
fn an_entry_stays_for_as_long_as_it_is_in_use() {
    let root = TempDir::new().unwrap();
    let (builder, reader) = (open(&root, 0), open(&root, 0));
    assert!(builds(&builder, "a") && !builds(&reader, "a"));
    drop(builder);
    builds(&open(&root, 0), "b");
    assert!(has(&root, "a") && has(&root, "b"));
    drop(reader);
    builds(&open(&root, 0), "c");
    assert!(!has(&root, "a") && !has(&root, "b"));
}

#[test]
fn a_failed_build_leaves_nothing_and_a_killed_one_is_cleared_but_not_a_running_one() {
    let root = TempDir::new().unwrap();
    assert!(open(&root, 0).folder(&name("a"), |_| bail!("no")).is_err());
    assert_eq!(fs::read_dir(&root).unwrap().count(), 0);

    let killed = root.path().join(format!("{STAGING}{}.Ab3xYz", name("a")));
    write(killed.join("design.so"), b"half");
    write(build_lock(root.path(), &name("a")), b"");
    let meanwhile = |running: &Path| {
        write(running.join("design.so"), b"whole");
        builds(&open(&root, 0), "c");
        assert!(running.join("design.so").exists() && !killed.exists());
        Ok(())
    };
    open(&root, 0).folder(&name("b"), meanwhile).unwrap();
}

#[test]
fn what_release_0_1_left_goes_too_and_nothing_of_the_users() {
    let root = TempDir::new().unwrap();
    builds(&open(&root, ROOM), "a");
    let [a, old, lookalike] = ["a", "old", "photos"].map(name);
    let flitlocks = [
        format!("{old}/design.so"),
        format!("{old}.lock"),
        ".tmpAb3xYz/.tmp012345/public.vlt".into(),
    ];
    let mut kept = vec![
        format!("{a}/mine.so"),
        format!("{old}/notes.txt"),
        format!("{lookalike}/index.json"),
        "Cargo.lock".into(),
        "Cargo/design.so".into(),
        ".tmpNotes1/design.so".into(),
        ".tmp-notes.txt/design.so".into(),
        // A build of that release that may still be running.
        ".tmpRecent/.tmp012345/public.vlt".into(),
    ];
    flitlocks.iter().chain(&kept).for_each(|file| write(root.path().join(file), b""));
    [".tmpAb3xYz", ".tmpNotes1"].into_iter().for_each(|dir| age(root.path().join(dir), 2));
    let linked = name("linked");
    std::os::unix::fs::symlink("Cargo", root.path().join(&linked)).unwrap();
    write(use_lock(root.path(), &linked), b"");

    assert!(open(&root, 0).folder(&name("b"), |_| bail!("no")).is_err());
    let left = files_below(root.path()).unwrap();
    let mut left = Vec::from_iter(left.iter().map(|file| file.to_str().unwrap()));
    left.sort_unstable();
    kept.sort_unstable();
    assert_eq!(left, kept);
}
