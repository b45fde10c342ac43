//! The forms in which a graph can be written.

use plygrid_game::{Game, Notation};

use crate::naive::{Naive, outcome};

/// Each vertex's closed neighbourhood, which is what a move of Node Kayles deletes.
fn neighbourhoods(graph: &str) -> Vec<u128> {
    let Naive { contest, start, .. } = Naive::read(&format!("nodekayles:{graph}"));
    contest.moves(&start).iter().map(|(_, after)| start.summands[0].1.empty ^ after.empty).collect()
}

fn written(text: &str) -> String {
    let Naive { contest, start, .. } = Naive::read(text);
    contest.write_position(&start)
}

#[test]
fn every_form_gives_the_graph_that_its_edges_do() {
    for (form, edges) in [
        ("path(4)", "0-1,1-2,2-3"),
        ("1x4", "a-b-c-d"),
        ("cycle(4)", "0-1,1-2,2-3,3-0"),
        ("complete(3)", "0-1,1-2,0-2,1-0"),
        ("grid(2,3)", "0,1,2,0-1,1-2,0-3,1-4,2-5,3-4,4-5"),
        ("#.|..", "b,c,d,b-d,c-d,e;#=e"),
        ("graph6(D?{)", "0,1,2,3,0-4,1-4,2-4,3-4"),
        ("graph6(>>graph6<<DQc)", "0,1,2,3,4,0-2,0-4,1-3,3-4"),
        ("random(3,0,1)", "0,1,2"),
        ("random(3,1,1)", "complete(3)"),
        ("\u{feff}# a star; (small)\r\n\r\nhub 1\r\nhub\t2\r\n# end\r\n", "0-1,0-2"),
    ] {
        let shift = usize::from(form.starts_with('#'));
        let found = Vec::from_iter(neighbourhoods(form).iter().map(|cells| cells >> shift));
        assert_eq!(found, neighbourhoods(edges), "{form}");
    }
}

#[test]
fn graph6_reaches_128_vertices() {
    let complete = format!("graph6(~?A?{}{{)", "~".repeat(128 * 127 / 2 / 6));
    assert_eq!(neighbourhoods(&complete), [u128::MAX; 128]);
}

#[test]
fn a_seed_always_gives_the_same_graph() {
    assert_eq!(neighbourhoods("random(6,0.5,7)"), [13, 34, 5, 9, 48, 50]);
    let degrees: u32 = neighbourhoods("random(128,0.25,1)").iter().map(|cells| cells.count_ones() - 1).sum();
    assert!(degrees.abs_diff(128 * 127 / 4) < 250, "{degrees}");
}

#[test]
fn pieces_are_written_as_they_are_read() {
    assert_eq!(written("col:path(5); o=3; X=0,2; #=4"), "col:path(5);X=0,2;O=3;#=4");
    assert_eq!(written("snort:2x2;X=b1"), "snort:.X|..");
    assert_eq!(written("graphnogo:a b\nb a\nb c;O=b"), "graphnogo:a-b,b-c;O=b");
    assert_eq!(written("col:# one vertex\nx"), "col:x,");
}

#[test]
fn each_game_follows_its_own_rule_about_neighbours() {
    let outcomes = ["col", "snort", "fjords", "graphnogo"].map(|game| outcome(&format!("{game}:0-1;X=0")));
    assert_eq!(outcomes, ['R', 'L', 'L', 'P']);
}

#[test]
fn a_file_of_edges_reads_alike_however_it_was_saved() {
    for file in [
        "0,1\n1,2\n2,3\n",
        "0;1\r\n1;2\r\n2;3",
        "0\t1\n\n1\t2\n2\t3\t\n",
        "a b\rb c\rc d\r",
        "0 1 {}\n1 2 {'weight': 2, 'colour': 'red'}\n2 3 {}\n",
        "\u{feff}Source,Target,Weight\na,b,1\nb,c,2\nc,d,1\n",
        ",source,target\n0,a,b\n1,b,c\n2,c,d\n",
        "weight to from\n5 b a\n5 c b\n5 d c\n",
        "\"u\",\"v\"\n\"0\",\"1\"\n\"1\",\"2\"\n\"2\",\"3\"\n",
        "node1 node2\nann bob\nbob cy\ncy di\n",
        "node1 node2\nnode2 node3\nnode3 node4\n",
        "source,target\nZoé,Zoë\nZoe\u{308},東京\n東京,Łódź\n",
        "id,node1,node2\n101,1,2\n102,2,3\n103,3,4\n",
        "id,person,friend,weight\n1,a,b,1\n2,b,c,1\n3,c,d,1\n",
        "\"\",\"V1\",\"V2\"\n\"1\",\"ash\",\"elm\"\n\"2\",\"elm\",\"fir\"\n\"3\",\"fir\",\"oak\"\n",
        ",0,1\n0,1,2\n1,2,3\n2,3,4\n",
        "\"V1\",\"V2\"\nash,elm\nelm,fir\nfir,oak\n",
        "Roads, 2024\n\nfrom;to;km\nNew York;St. Louis;1,5\nSt. Louis;Room #1;2\nRoom #1;O'Hare;2\n",
        "from,to,note\n\"Doe, J.\",b,\"two\nlines # here\"\nb,c\nfrom,to,note\nc,d\n",
        "Ends,,Values\nsource,target,weight\na,b,1\nb,c,1\nc,d,1\n",
        "node4,node3\nnode3,node1\nnode1,node2\n",
        "ann,bob\nbob,start\nstart,end\n",
        "\"(0, 0)\", \"(0, 1)\"\n\"(0, 1)\", \"(1, 1)\"\n\"(1, 1)\", \"(2, 1)\"\n",
        "New-York,Boston\nBoston,Paris\nParis,Rome\n",
        "n-1,n-2\nn-2,n-3\nn-3,n-4\n",
        "ash elm 2\nelm fir 3\nfir oak 1\n",
        "1|2|0.5\n2|3|1\n3|4|2\n",
        "1,2.0\n2,3.0\n3,4.0\n",
        "from,to\nu v\nv 1\n1 2\n",
        "c a path\np edge 4 3\ne 1 2\ne 2 3\ne 3 4\n",
        "% a path\n1 2 # first\n2 3\n3 4\n,\n",
        "0-1\n1-2,2-3\n",
        ">>graph6<<Ch\n",
        ":Cdv\n",
    ] {
        assert_eq!(neighbourhoods(file), neighbourhoods("path(4)"), "{file:?}");
        let named = plygrid_catalog::with_graphs("nodekayles:@edges", |_| Ok::<_, String>(file.into())).unwrap();
        assert_eq!(neighbourhoods(named.strip_prefix("nodekayles:").unwrap()), neighbourhoods("path(4)"), "{file:?}");
    }
    assert_eq!(written("col:0;1\n1;2;X=0"), "col:0-1,1-2;X=0");
}

#[test]
fn a_first_edge_that_stands_apart_is_kept_if_its_names_are_like_the_others() {
    for file in ["0 1\n2 3\n3 4", "a,b\nc,d\nd,e", "n1 n2\nn3 n4\nn4 n5", "from,to\nann,bob\ncy,di\ndi,ed"] {
        assert_eq!(neighbourhoods(file), neighbourhoods("0-1,2-3,3-4"), "{file:?}");
    }
}

#[test]
fn a_file_of_too_many_rows_is_refused() {
    let read = plygrid_catalog::with_graphs("col:@edges", |_| Ok::<_, String>("1 2\n".repeat(1 << 20)));
    assert!(read.unwrap_err().to_string().contains("line 100001: the file has more than the limit"));
}

#[test]
fn sparse6_reads_as_nauty_writes_it() {
    assert_eq!(neighbourhoods("graph6(:DaYn)"), neighbourhoods("path(5)"));
    assert_eq!(neighbourhoods("sparse6(:Fa@x^)"), neighbourhoods("0-1,0-2,1-2,3,4,5-6"));
    assert_eq!(neighbourhoods(":An"), neighbourhoods("K2"));
}

#[test]
fn the_usual_names_are_their_graphs() {
    for (name, same) in
        [("K4", "complete(4)"), ("K_{1,2}", "0-1,0-2"), ("c5", "cycle(5)"), ("Q2", "2x2"), ("wheel(3)", "K4")]
    {
        assert_eq!(neighbourhoods(name), neighbourhoods(same), "{name}");
    }
    // It is the one graph of ten vertices and degree three in which all are within two steps.
    let petersen = neighbourhoods("Petersen");
    let two_steps =
        |near: u128| (0..10).filter(|vertex| near >> vertex & 1 == 1).fold(0, |all, vertex| all | petersen[vertex]);
    assert!(petersen.len() == 10 && petersen.iter().all(|&near| near.count_ones() == 4 && two_steps(near) == 1023));
    assert_eq!([written("col:7,"), written("col:K3, 3")], ["col:7,", "col:K3,3,"]);
}

#[test]
fn what_could_be_misread_is_refused() {
    for (text, cause) in [
        ("7", "is no graph"),
        ("heawood", "is no graph"),
        ("K200", "over 128 vertices"),
        ("4 3\n0 1\n1 2\n2 3", "could be counts"),
        ("4\n0 1\n1 2\n2 3", "could be counts"),
        ("0,1,0\n1,0,1\n0,1,0", "an edge has two ends"),
        ("a b\n1 2\n2 3", "could be a header"),
        ("0,1\nash,elm\nelm,fir", "could be a header"),
        ("person,friend\nann,bob\nbob,cy", "could be a header"),
        ("source,target\nsource,a\na,target", "could be a header"),
        ("ann bob\nstart end\ncy di", "could be a header"),
        ("Graph 1\n1 2\n2 3", "could be a header"),
        ("Edges\nann bob\nbob cy", "could be a header"),
        ("source,target,weight\na,b,2\nTotal,,2", "\"Total\""),
        ("source,target,weight\na,b,2\nAll,,2", "lacks an end"),
        ("a,b,0.5\nb,c,0.5\nc,,0.5", "lacks an end"),
        ("1,2,1\n2,3,1\n,4,1", "lacks an end"),
        ("1,2\n2,3\nTotal,2", "\"Total\""),
        ("V1 V2\n1 a b\n2 b c", "the header names 2"),
        ("# ash\nelm\n# elm\nfir", "LGL"),
        ("# ash\nelm 2\n# elm\nfir 3", "LGL"),
        ("a b\nb: c\na c", "differ only in"),
        ("ash,elm\nash,fir\nAsh,oak", "differ only in"),
        ("a b\nb c\nc:d", "neither an edge"),
        ("from,to,note\na,b,\"open\nb,c,x", "never closed"),
        ("Ch\nCl", "a second graph"),
        ("@edges.txt", "only the command line"),
    ] {
        let error = plygrid_catalog::read_sum(&format!("snort:{text}"), false).map(drop).expect_err(text).to_string();
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn a_seed_always_deals_the_same_fjords() {
    assert_eq!(written("fjords:tiles(7,2,1)"), "fjords:0,1,2,3,4,5,6,0-1,1-2,0-3,1-3,1-4,3-4,1-5,4-5,5-6;X=0,1;O=3,6");
    assert_ne!(written("fjords:tiles(40,4,1)"), written("fjords:tiles(40,4,2)"));
}
