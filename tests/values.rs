//! Values, octal games, genus and oracles through the binary.

use serde_json::{Value, json};

use crate::common::{Cluster, json, parse, plygrid, refused};

fn relation(first: &str, second: &str) -> Value {
    parse(&plygrid("compare --json").args([first, second]).output().unwrap())["relation"].clone()
}

#[test]
fn values_are_printed_compared_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("thermograph.svg");
    let value = json(&format!("value domineering:2x3 --svg {}", picture.display()));
    assert_eq!(json!([value["value"], value["temperature"], value["mean"]]), json!(["{2|-1/2}", "5/4", "3/4"]));
    assert!(std::fs::read_to_string(picture).unwrap().starts_with("<svg"));
    assert_eq!(json("value clobber:XXXO")["atomic_weight"], "2");
    assert_eq!(relation("clobber:XXO", "tree:^"), "equal");
    assert_eq!(relation("tree:^", "nim:1"), "confused");
    assert_eq!(relation("tree:^ + tree:^", "nim:1"), "greater");
    assert_eq!(relation("tree:Tiny(2)", "tree:^"), "less");
    refused(plygrid("value clobber:4x5 --memory 1MiB"), 1, "more than the limit of 1 MiB");
    refused(plygrid("value whex:3x3"), 2, "has no value");
    refused(plygrid("value draughts:start"), 2, "draughts");
}

#[test]
fn an_octal_run_resumes_from_its_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let (checkpoint, plot) = (folder.path().join("kayles"), folder.path().join("kayles.svg"));
    let early = json(&format!("octal 0.77 --heaps 100 --checkpoint {}", checkpoint.display()));
    assert_eq!((&early["period"], &early["values"][27]), (&Value::Null, &json!(8)));
    assert_eq!(json(&format!("octal 0.77 --heaps 1 --checkpoint {}", checkpoint.display()))["heaps"], 100);
    let whole =
        json(&format!("octal 0.77 --checkpoint {} --plot {} --show 1001", checkpoint.display(), plot.display()));
    assert_eq!(json!([whole["period"], whole["preperiod"], whole["values"][1000]]), json!([12, 71, 1]));
    assert!(std::fs::read_to_string(plot).unwrap().starts_with("<svg"));
    refused(plygrid(&format!("octal 0.07 --checkpoint {}", checkpoint.display())), 2, "cannot resume");
    refused(plygrid("octal 0.8"), 2, "0.8");
    refused(plygrid("octal ."), 2, "'.'");
}

#[test]
fn batches_sweeps_and_verification_run_on_a_cluster() {
    let cluster = Cluster::with_workers(2);
    let file = cluster.path("values.txt");
    std::fs::write(&file, "domineering:2x2\nnim:5 + nim:3\n").unwrap();
    let values = cluster.json(&format!("value --batch {}", file.display()));
    assert_eq!(json!([values["results"][0]["value"], values["results"][1]["value"]]), json!(["+-1", "*6"]));
    let rows = plygrid(&format!("value --batch {} --sequential", file.display())).output().unwrap().stdout;
    assert!(String::from_utf8(rows).unwrap().contains("domineering:2x2\t'+-1\t1\t0\n"));

    let sweep = cluster.json("octal --digits 2 --heaps 500")["results"].as_array().unwrap().clone();
    let dawson = sweep.iter().find(|row| row["code"] == "0.07").unwrap();
    assert_eq!((sweep.len(), &dawson["period"], &dawson["preperiod"]), (63, &json!(34), &json!(53)));

    let oracle = cluster.path("0.351.oracle");
    let built = json(&format!("oracle build 0.351 --out {}", oracle.display()));
    assert_eq!(json!([built["standing"], built["period"], built["preperiod"]]), json!(["proved", 8, 4]));
    let verified = cluster.json(&format!("oracle verify {} --counters 40 --record", oracle.display()));
    assert_eq!(json!([verified["valid"], verified["checked"]]), json!([true, 215_308]));
    assert!(
        cluster.json("status")["workers"].as_array().unwrap().iter().all(|worker| worker["nodes"].as_u64() > Some(0))
    );

    let answer = json(&format!("oracle query {} 9,9,9,9", oracle.display()));
    assert_eq!(answer["gammas"], json("genus octal/0.351:9,9,9,9")["gammas"]);
    assert_eq!(answer["standing"], "proved, verified up to 40 counters");

    let text = std::fs::read_to_string(&oracle).unwrap();
    std::fs::write(&oracle, text.replace("heap 5 :4", "heap 5 :2")).unwrap();
    refused(cluster.command(&format!("oracle verify {}", oracle.display())), 1, "the first counterexample is 5:");
}

#[test]
fn an_oracle_is_not_proved_because_its_file_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let oracle = folder.path().join("oracle");
    let standing = || json(&format!("oracle query {} 5,6", oracle.display()))["standing"].take();
    for code in ["0.53", "0.123", "0.351"] {
        json(&format!("oracle build {code} --out {}", oracle.display()));
        assert_eq!(standing(), "proved");
    }
    let text = std::fs::read_to_string(&oracle).unwrap();
    for (right, wrong) in [("heap 5 :4", "heap 5 :2"), ("sum A 1^20", "sum A 0^20"), ("code 0.351", "code 0.77")] {
        std::fs::write(&oracle, text.replace(right, wrong)).unwrap();
        assert_eq!(standing(), "unverified", "{wrong}");
    }
}

#[test]
fn a_partial_oracle_says_so_and_refuses_larger_heaps() {
    let folder = tempfile::tempdir().unwrap();
    let oracle = folder.path().join("kayles.oracle");
    assert_eq!(
        json(&format!("oracle build 0.77 --heaps 8 --out {}", oracle.display()))["standing"],
        "partial up to heap 8"
    );
    refused(plygrid(&format!("oracle query {} 3,9", oracle.display())), 2, "heap 9 is beyond this oracle");
    refused(plygrid("genus domineering:2x2"), 2, "not a heap game");
}

#[test]
fn a_quotient_is_derived_resumed_verified_and_used() {
    let cluster = Cluster::with_workers(2);
    let file = cluster.path("kayles.quotient");
    let summary =
        |report: Value| json!(["order", "losing_elements", "heaps", "complete"].map(|name| report[name].clone()));
    let kayles = format!("quotient 0.77 --out {}", file.display());
    assert_eq!(summary(json(&format!("{kayles} --heaps 24"))), json!([24, 8, 24, false]));
    refused(plygrid(&format!("{kayles} --heaps 24 --query 25")), 1, "partial up to heap 24");
    let whole = cluster.json(&format!("{kayles} --query 1000000000000,70"));
    assert_eq!(summary(whole.clone()), json!([40, 9, 167, true]));
    assert!(whole["outcome"] == "N" && whole["winning_move"].is_object(), "{whole}");

    refused(plygrid(&format!("quotient 0.07 --out {}", file.display())), 2, "it is a quotient of 0.77");
    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, text.replace("heaps 1 2 ", "heaps 2 1 ")).unwrap();
    refused(plygrid(&kayles), 2, "cannot resume");

    assert_eq!(json("solve kayles:70 --misere")["outcome"], "N");
    assert_eq!(json("solve kayles:9000,9000 --misere")["outcome"], json("quotient 0.77 --query 9000,9000")["outcome"]);
}

#[test]
fn the_limits_of_an_oracle_have_flags() {
    let folder = tempfile::tempdir().unwrap();
    let build = format!("oracle build 0.77 --out {}", folder.path().join("oracle").display());
    for (flag, shortfall) in [("--table-entries 5", "more than 5 entries"), ("--steps 1k", "1000 steps")] {
        assert!(json(&format!("{build} {flag}"))["shortfall"].as_str().unwrap().contains(shortfall), "{flag}");
    }
}
