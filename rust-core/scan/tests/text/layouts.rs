//! Separators, quotes, encodings, titles and headers.

use super::*;

const CLEAN: &str = "id,name,price\n1,José,2.50\n2,Conceição,10.00\n";

#[track_caller]
fn assert_like_clean(content: impl AsRef<[u8]>) -> Table {
    let table = read(content);
    table.is("id:bigint name:string price:decimal(4,2)", &["1|José|2.50", "2|Conceição|10.00"]);
    table
}

#[test]
fn separators_and_line_ends_do_not_matter() {
    for separator in [",", ";", "\t", "|", ", ", "\u{1f}"] {
        for line_end in ["\n", "\r\n", "\r", "\r\r\n", "\n\n"] {
            let text = CLEAN.replace(',', separator).replace('\n', line_end);
            assert_like_clean(&text).has_no_notes();
            assert_like_clean(text.trim_end()).has_no_notes();
        }
    }
    assert_like_clean(CLEAN.replace(',', ";").replace('.', ",")).has_no_notes();
    assert_like_clean(format!("sep=:\r\n{}", CLEAN.replace(',', ":"))).has_no_notes();
    assert_like_clean(CLEAN.replace('\n', ",\n")).has_no_notes();
}

#[test]
fn encodings_and_gzip_do_not_matter() {
    let marked = format!("\u{feff}{CLEAN}");
    let utf16le = utf16(&marked, u16::to_le_bytes);
    assert_like_clean(&marked).has_no_notes();
    assert_like_clean(&utf16le).has_no_notes();
    assert_like_clean(utf16(&marked, u16::to_be_bytes));
    assert_like_clean(gzip(utf16le));
    assert_like_clean([gzip(&CLEAN[..9]), gzip(&CLEAN[9..])].concat());
    assert_like_clean(encoding_rs::WINDOWS_1252.encode(CLEAN).0).notes(&["windows-1252"]);
    let unmarked = utf16(CLEAN, u16::to_le_bytes);
    assert_eq!(read_with(unmarked, |it| it.encoding = Some("utf-16le".into())), read(CLEAN));
}

#[test]
fn old_encodings_are_told_apart() {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    for (encoding, value) in [
        (WINDOWS_1252, "£12"),
        (WINDOWS_1252, "naïve"),
        (WINDOWS_1251, "Анна Смирнова"),
        (SHIFT_JIS, "さとう 東京都"),
    ] {
        read(encoding.encode(&format!("a,b\n1,{value}\n")).0)
            .is("a:bigint b:string", &[&format!("1|{value}")])
            .notes(&[encoding.name()]);
    }
}

#[test]
fn titles_are_skipped_with_a_note() {
    for title in [
        "Price list\n",
        "Prices, March\n\n",
        "Price list,,\n,,\n",
        "Exported,2024-01-31\nBy,Ana\n\n",
        "# made by a script\n# version 2, final\n",
        "Product,,\n",
    ] {
        let line = format!("line {}", title.lines().count() + 1);
        assert_like_clean(format!("{title}{CLEAN}")).notes(&[&line, "title"]);
    }
    read("People\n\ncountry,2019,2020\nPT,5,6\n")
        .is("country:string 2019:bigint 2020:bigint", &["PT|5|6"]);
}

#[test]
fn sparse_headers_and_rows_are_not_titles() {
    read(",a\n0,x\n1,y\n").is("column1:bigint a:string", &["0|x", "1|y"]);
    read("a,b,c,d\nx,,,\ny,z,v,w\n")
        .is("a:string b:string c:string d:string", &["x|~|~|~", "y|z|v|w"]);
    read("a,b\nx,y,z,v\nx,y,z,v\n")
        .is("a:string b:string column3:string column4:string", &["x|y|z|v"; 2]);
    read("#id,name\n1,x\n").is("#id:bigint name:string", &["1|x"]);
}

#[test]
fn a_copied_code_block_is_its_table() {
    assert_like_clean(format!("```csv\n{CLEAN}```\n"));
}

#[test]
fn rows_of_units_and_totals_are_kept_and_pointed_out() {
    read("item,mass\n,kg\nx,5\n")
        .is("item:string mass:string", &["~|kg", "x|5"])
        .notes(&["line 2", "units"]);
    read("item,mass\nx,5\nTotal,5\n")
        .is("item:string mass:bigint", &["x|5", "Total|5"])
        .notes(&["total"]);
}

#[test]
fn blank_rows_are_skipped() {
    assert_like_clean(format!("\n{CLEAN},,\n  \n, ,\n\n")).notes(&["skipped 3 rows"]);
}

#[test]
fn a_first_row_of_data_is_kept() {
    let text = "7,Ana,2024-01-31\n8,Rui,2024-02-01\n";
    read(text)
        .is("column1:bigint column2:string column3:date", &["7|Ana|2024-01-31", "8|Rui|2024-02-01"])
        .notes(&["--header"]);
    assert_eq!(read_with(text, |it| it.header = true).rows.len(), 1);
    read("# no names\n7,x\n8,y\n").is("column1:bigint column2:string", &["7|x", "8|y"]);
    read("Ana,1990\nRui,1985\n").is("column1:string column2:bigint", &["Ana|1990", "Rui|1985"]);
    read("place,2024\nPT,5\n").is("place:string 2024:bigint", &["PT|5"]).notes(&["--no-header"]);
    read_with("a,b\n", |it| it.no_header = true).is("column1:string column2:string", &["a|b"]);
    read("place,2024-01-31\nPT,5\n").is("place:string 2024-01-31:bigint", &["PT|5"]);
}

#[test]
fn hive_files_have_no_header_and_no_quotes() {
    read("a\x01\"x, y\x011\n\\N\x01\\N\x01\\N\n\x01b\x01\n")
        .is("column1:string column2:string column3:bigint", &["a|\"x, y|1", "~|~|~", "|b|~"])
        .has_no_notes();
}

#[test]
fn every_column_gets_a_name_of_its_own() {
    read("a,a,,a_2, a ,column3\n1,2,3,4,5,6\n")
        .is(
            "a:bigint a_3:bigint column3_2:bigint a_2:bigint a_4:bigint column3:bigint",
            &["1|2|3|4|5|6"],
        )
        .notes(&["\"a\" repeats", "a_3"]);
}

#[test]
fn ragged_rows_lose_nothing() {
    read("a,b\n1,x\n2\n3,y,extra\n4,z,\n5,w\n")
        .is("a:bigint b:string column3:string", &["1|x|~", "2|~|~", "3|y|extra", "4|z|~", "5|w|~"])
        .notes(&["1 row,", "line 3", "fewer"])
        .notes(&["1 row,", "line 4", "more"]);
}

#[test]
fn one_column_may_hold_separators_and_nulls() {
    read("price\n1,5\n2,25\n").is("price:decimal(3,2)", &["1.50", "2.25"]);
    read("name\nSmith, John\nDoe, Jane\n")
        .is("name:string", &["Smith, John", "Doe, Jane"])
        .notes(&["--delimiter"]);
    read("name\n\"a,b\"\nc;d\n").is("name:string", &["a,b", "c;d"]);
    read("n\r\n\r\n1\r\n\r\n2\r\n\r\n").is("n:bigint", &["~", "1", "~", "2"]).notes(&["null"]);
}

#[test]
fn quotes_keep_their_content() {
    let columns = "a:string b:bigint";
    read("a,b\n\"x,\r\n\"\"y\"\"\",\"1\"\n\"\",\"\"\n,2\n\"\\N\",\\N\n")
        .is(columns, &["x,\r\n\"y\"|1", "|~", "~|2", "\\N|~"]);
    read("a,b\n5\" disk,1\n\"Big\" Joe,2\n\"x,y\",3\n")
        .is(columns, &["5\" disk|1", "\"Big\" Joe|2", "x,y|3"]);
    read("a,b\n\"\",\"1\"\n\"x\",\"\"\n").is(columns, &["~|1", "x|~"]);
    read("b, a\n1, \"x, y\"\n").is("b:bigint a:string", &["1|x, y"]);
    read("a,b\n\"say \\\"x\\\", \\\\ok\",1\n").is(columns, &["say \"x\", \\ok|1"]);
    read("a,b\n\"C:\\\",1\n\"D:\\\",2\n").is(columns, &["C:\\|1", "D:\\|2"]);
    read_with("a\tb\n\"x\t1\n", |it| it.no_quotes = true).is(columns, &["\"x|1"]);
}

#[test]
fn separators_inside_values_do_not_mislead() {
    let list = "7,".repeat(30_000);
    assert!(read(format!("id\tlist\n1\t{list}\n")).rows == [["1", &list]]);
    read("id,tags\n1,a;b;c\n2,d;e;f\n").is("id:bigint tags:string", &["1|a;b;c", "2|d;e;f"]);
    read("name, first;cost, EUR\nA, B;1,5\n")
        .is("name, first:string cost, EUR:decimal(2,1)", &["A, B|1.5"]);
}

#[test]
fn a_header_alone_is_a_table_without_rows() {
    read("a,b").is("a:string b:string", &[]).has_no_notes();
}
