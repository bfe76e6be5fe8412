//! Which type a column gets, and its values in that type.

use combwise_core::HiveType;
use combwise_scan::DateOrder;

use super::*;

#[track_caller]
fn assert_column(values: &[&str], hive_type: &str, expected: &[&str]) -> Table {
    let lines: String = values.iter().map(|value| format!("{value};x\n")).collect();
    let table = read(format!("v;other\n{lines}"));
    assert_eq!(table.columns[0][0], format!("v:{hive_type}"));
    assert_eq!(table.rows.iter().map(|row| &row[0]).collect::<Vec<_>>(), expected);
    table
}

#[track_caller]
fn assert_text(values: &[&str]) -> Table {
    assert_column(values, "string", values)
}

#[test]
fn integers_and_decimals_are_exact() {
    let (least, beyond) = ("-9223372036854775808", "9223372036854775808");
    assert_column(&[least, "9007199254740993"], "bigint", &[least, "9007199254740993"]);
    assert_column(&[beyond, "1"], "decimal(19,0)", &[beyond, "1"]);
    assert_column(&["-.5", "12", "0.25", ""], "decimal(4,2)", &["-0.50", "12.00", "0.25", "~"]);
    let longest = "1234567890123456789012345678.0123456789";
    assert_column(&[longest], "decimal(38,10)", &[longest]);
    assert_text(&[longest, "0.00000000001"]).notes(&["column v", "digits"]);
    assert_text(&[&"7".repeat(39), "1"]);
}

#[test]
fn numbers_are_read_as_people_write_them() {
    assert_column(
        &["1.234,5", "2.000", "(7,25)"],
        "decimal(6,2)",
        &["1234.50", "2000.00", "-7.25"],
    );
    assert_column(&["1,234,567", "1,000", " 5\u{a0}"], "bigint", &["1234567", "1000", "5"]);
    assert_column(&["1 234,5", "2 000"], "decimal(5,1)", &["1234.5", "2000.0"]);
    assert_column(&["1", "NA", "#N/A"], "bigint", &["1", "~", "~"]).notes(&["column v", "null"]);
    assert_column(&["TRUE", "false", " "], "boolean", &["true", "false", "~"]);
}

#[test]
fn exponents_make_doubles_unless_digits_would_be_lost() {
    assert_column(
        &["6,30E+02", "0,5", "NaN", "1.000"],
        "double",
        &["630.0", "0.5", "NaN", "1000.0"],
    );
    assert_column(&["1.234e2", "-inf"], "double", &["123.4", "-inf"]);
    assert_text(&["1e5", "9007199254740993"]).notes(&["digits"]);
}

#[test]
fn codes_and_mixtures_stay_as_typed() {
    assert_text(&["1", "0870"]);
    assert_text(&["2016-10-03", "41_10_1"]);
    assert_text(&["2016-10-03", "5"]);
    assert_text(&["912 345 678", "913 000 111"]);
    assert_text(&["1.5", "1,5"]);
    assert_text(&["NA", "NaN"]);
    assert_text(&[" a ", "NULL"]);
}

#[test]
fn an_ambiguous_number_waits_for_evidence_or_an_option() {
    assert_text(&["1.234", "5"]).notes(&["column v", "\"1.234\"", "--decimal-mark"]);
    let text = "a;b\n1.234;x\n";
    read_with(text, |it| it.decimal_mark = Some(b',')).is("a:bigint b:string", &["1234|x"]);
    read_with(text, |it| it.decimal_mark = Some(b'.')).is("a:decimal(4,3) b:string", &["1.234|x"]);
    read("a;b\n1.234;0,5\n").is("a:bigint b:decimal(1,1)", &["1234|0.5"]).notes(&["other columns"]);
    read("a,b\n1.234,\"1,234\"\n").is("a:decimal(4,3) b:string", &["1.234|1,234"]);
}

#[test]
fn an_ambiguous_date_waits_for_evidence_or_an_option() {
    assert_text(&["01/02/2024"]).notes(&["column v", "\"01/02/2024\"", "--date-order"]);
    assert_text(&["13/01/2024", "01/13/2024"]);
    assert_column(&["01/02/2024", "13/02/2024"], "date", &["2024-02-01", "2024-02-13"]);
    assert_column(&["01/02/2024", "1/13/2024"], "date", &["2024-01-02", "2024-01-13"]);
    assert_column(&["01/01/2024"], "date", &["2024-01-01"]).has_no_notes();
    read_with("a\n01/02/2024\n", |it| it.date_order = Some(DateOrder::MonthFirst))
        .is("a:date", &["2024-01-02"])
        .has_no_notes();
    read("a,b\n01/02/2024,31/01/2024\n")
        .is("a:date b:date", &["2024-02-01|2024-01-31"])
        .notes(&["column a", "day first"]);
}

#[test]
fn timestamps_cover_years_1_to_9999_to_the_nanosecond() {
    let expected = ["0001-01-01T00:00:00", "9999-12-31T23:59:59.500"];
    assert_column(&["0001-01-01", "9999-12-31 23:59:59.5"], "timestamp", &expected);
    assert_column(&["9999-12-31 23:59:59.999999999"], "timestamp", &["253402300799.999999999"]);
    let zoned = "2024-01-01T00:30:00+01:00";
    assert_column(&[zoned], "timestamp with local time zone", &["2023-12-31T23:30:00"]);
    assert_text(&[zoned, "2024-01-01T00:30:00"]).notes(&["time zone"]);
}

#[test]
fn all_text_keeps_every_field() {
    read_with("a,b,c\n1.50,NA,\n 2,\\N,x\n", |it| it.all_text = true)
        .is("a:string b:string c:string", &["1.50|NA|~", " 2|\\N|x"])
        .has_no_notes();
}

#[test]
fn files_of_a_table_share_types_by_column_name() {
    let files = ["id,day\n1,01/02/2024\n", "", "DAY;id;new\n13/02/2024;0,5;x\n"];
    let table = try_read(&files, &TextOptions::default()).unwrap();
    table.is("id:decimal(2,1) day:date", &["1.0|2024-02-01", "2024-02-13|0.5|x"]);
    assert_eq!(table.columns[2], ["day:date", "id:decimal(2,1)", "new:string"]);
}

#[test]
fn partition_values_are_typed_only_when_plain() {
    let hive_type = |values: &[Option<&str>]| delimited::infer_column(values).0;
    assert_eq!(hive_type(&[Some("2024"), None]), HiveType::BigInt);
    assert_eq!(hive_type(&[Some("2024-01-31")]), HiveType::Date);
    for odd in ["01", "01-02-2024", "1,234", "NA", ""] {
        assert_eq!(hive_type(&[Some(odd), Some("1")]), HiveType::String, "{odd}");
    }
    let array = delimited::infer_column(&[None, Some("7")]).1;
    assert_eq!(array.as_ref(), &arrow_array::Int64Array::from(vec![None, Some(7)]));
}
