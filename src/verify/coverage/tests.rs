use super::*;

const FILE: &str = "common/fl_fifo.sv";

fn point(line: u32, kind: Kind, name: &str, lines: &str) -> Point {
    Point { line, column: 0, kind, name: name.into(), lines: lines.into() }
}

/// Two runs, each of which reaches one way of the branch.
fn merged() -> Coverage {
    let run = |hits: [u64; 6]| {
        let points = [
            point(1, Kind::Line, "if", "2-3"),
            point(1, Kind::Line, "else", "4"),
            point(5, Kind::Toggle, "count_q[0]", ""),
            point(5, Kind::Toggle, "count_q[1]", ""),
            point(5, Kind::Toggle, "count_quick", ""),
            point(6, Kind::Cover, "full_C", ""),
        ];
        Coverage { files: [(FILE.into(), points.into_iter().zip(hits).collect())].into() }
    };
    let mut merged = run([3, 0, 1, 0, 0, 0]);
    merged.merge(run([0, 4, 1, 0, 0, 0]));
    merged
}

fn summary(waivers: &[Waiver]) -> Summary {
    let text = b"if (a)\n b;\n c;\nelse d;\n  logic count_q, count_quick;\nfull_C: cover (e);\n";
    Summary::new(&merged(), &Sources::embedded().with_file(FILE.as_ref(), text.into()), waivers)
}

fn waiver(file: &str, source: Option<&str>, points: &[&str]) -> Waiver {
    let points = points.iter().map(|point| point.to_string()).collect();
    Waiver {
        file: file.into(),
        kind: None,
        source: source.map(Into::into),
        points,
        reason: "".into(),
    }
}

#[test]
fn runs_add_up_and_holes_go_by_line() {
    let summary = summary(&[]);
    assert_eq!(
        Vec::from_iter(summary.tallies.by_kind().map(|(_, it)| it.percent)),
        [Some(100.0), Some(33.33), Some(0.0)]
    );
    assert_eq!(
        summary.holes.iter().join("\n"),
        "rtl/common/fl_fifo.sv:5: toggle: count_q[1] count_quick\n    logic count_q, count_quick;\n\
         rtl/common/fl_fifo.sv:6: cover: full_C\n    full_C: cover (e);"
    );
    assert!(summary.not_built.contains(&"rtl/nic/fl_nic.sv".into()));
    assert!(!summary.not_built.contains(&"rtl/fl_pkg.sv".into()));
}

#[test]
fn a_waiver_excuses_only_the_missed_points_that_it_names() {
    let summary = summary(&[
        waiver("fl_fifo.sv", None, &["count_q"]),
        waiver("fifo.sv", None, &[]),
        waiver("rtl/common/fl_fifo.sv", Some("no such text"), &[]),
        waiver("nic/fl_nic.sv", None, &[]),
    ]);
    assert_eq!(
        summary.tallies.toggle,
        Tally {
            reached: 1,
            waived: 1,
            missed: 1,
            percent: Some(50.0),
            percent_of_all: Some(33.33)
        }
    );
    assert_eq!(Vec::from_iter(summary.waivers.iter().map(|used| used.excused)), [1, 0, 0, 1]);
    assert!(!summary.not_built.contains(&"rtl/nic/fl_nic.sv".into()));
}

#[test]
fn a_range_in_a_waiver_names_just_its_indices() {
    let bits = ["a[0].b[3]:0->1", "a[1].b[4]:1->0", "a[1].b[10]", "a[2].b[4]", "a[1].bc[4]", "a"];
    for (start, excused) in [
        ("a[1:0].b[10:4]", [false, true, true, false, false, false]),
        ("a[0:1].b", [true, true, true, false, false, false]),
        ("a[1].b[4]:1->0", [false, true, false, false, false, false]),
        ("a[9:2]", [false, false, false, true, false, false]),
        ("a[1:]", [false; 6]),
        ("a", [true; 6]),
    ] {
        let waiver = waiver("fl_fifo.sv", None, &[start]);
        let excuses = |name| waiver.excuses(FILE, &point(1, Kind::Toggle, name, ""), "");
        assert_eq!(bits.map(excuses), excused, "{start}");
    }
}

#[test]
fn lcov_has_lines_branches_and_covers() {
    let counted = summary(&[]).counted;
    insta::assert_snapshot!(lcov::lines(&counted) + &lcov::toggles(&counted));
}

/// genhtml 2 refuses a file in which one does.
#[test]
fn no_branch_is_taken_on_a_line_that_did_not_run() {
    let counted = summary(&[]).counted;
    for trace in [lcov::lines(&counted), lcov::toggles(&counted)] {
        let branches = trace.lines().filter_map(|row| row.strip_prefix("BRDA:"));
        let taken = Vec::from_iter(branches.filter(|row| !row.ends_with(",0")));
        assert!(!taken.is_empty());
        for (line, _) in taken.iter().filter_map(|row| row.split_once(',')) {
            assert!(!trace.contains(&format!("\nDA:{line},0\n")), "{trace}");
        }
    }
}

#[test]
fn points_survive_their_file() {
    let dir = tempfile::tempdir().unwrap();
    save(dir.path(), &merged()).unwrap();
    assert_eq!(load::<Coverage>(dir.path()).unwrap(), merged());
}
