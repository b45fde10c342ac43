//! Storing, reading and refusing files.

use std::fs;

use plygrid_files::{FileError, Listed, Parcel, Shelf};

const GOLDEN: &[u8] = include_bytes!("golden/sample-1.plyg");

#[test]
fn the_golden_file_is_read_and_written() {
    assert_eq!(Parcel::open("sample-1", GOLDEN.to_vec()).unwrap().contents(), b"contents");
    assert_eq!(Parcel::new("sample-1", b"contents").unwrap().as_bytes(), GOLDEN);
}

#[test]
fn any_damage_is_refused_by_name_until_the_file_is_stored_again() {
    let folder = tempfile::tempdir().unwrap();
    let (shelf, path) = (Shelf::new(Some(folder.path().into())), folder.path().join("sample-1.plyg"));
    let flipped =
        (0..GOLDEN.len()).map(|place| [&GOLDEN[..place], &[GOLDEN[place] ^ 2], &GOLDEN[place + 1..]].concat());
    let another = Parcel::new("sample-2", b"contents").unwrap().as_bytes().to_vec();
    for bytes in flipped.chain((0..GOLDEN.len()).map(|length| GOLDEN[..length].to_vec())).chain([another]) {
        fs::write(&path, bytes).unwrap();
        let error = shelf.read("sample-1").err().unwrap().to_string();
        assert!(error.contains("sample-1.plyg is damaged") && !shelf.has("sample-1"), "{error}");
    }
    shelf.store(&Parcel::new("sample-1", b"contents").unwrap()).unwrap();
    fs::write(folder.path().join("notes.txt"), "not ours").unwrap();
    assert!(shelf.has("sample-1"));
    assert_eq!(shelf.list(), [Listed { name: "sample-1".into(), digest: None, bytes: GOLDEN.len() as u64 }]);
}

#[test]
fn no_name_leaves_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sample-1.plyg"), GOLDEN).unwrap();
    let shelf = Shelf::new(Some(folder.path().join("inner")));
    for name in ["", "..", "../sample-1", "/a", "a/b", "a\\b", "c:a", "A", "a\0", &"a".repeat(101)] {
        let by_digest = shelf.with_digests([("a".into(), name.into())]).read("a");
        assert!(matches!(by_digest, Err(FileError::BadName(_))), "{name}");
        assert!(matches!(Parcel::new(name, b""), Err(FileError::BadName(_))), "{name}");
        assert!(matches!(shelf.read(name), Err(FileError::BadName(_))) && !shelf.has(name), "{name}");
    }
}

#[test]
fn a_folder_that_cannot_be_written_gives_way_to_memory() {
    let obstacle = tempfile::NamedTempFile::new().unwrap();
    let (shelf, parcel) = (Shelf::new(Some(obstacle.path().join("inner"))), Parcel::new("a", b"b").unwrap());
    assert!(shelf.check_writable().is_err() && shelf.store(&parcel).is_err() && !shelf.has("a"));
    shelf.keep(parcel).unwrap();
    assert_eq!(shelf.read("a").unwrap().contents(), b"b");
}
