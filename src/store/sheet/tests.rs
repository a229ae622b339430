use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use tempfile::NamedTempFile;

use super::{Appender, Rows};
use crate::domain::routine::{DataRow, Input};

/// Each row's inputs, joined in the order of their names, or the message that refuses the file.
fn read(name: &str, bytes: &[u8]) -> Result<Vec<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let inputs = [
        Input::new("full_name", None),
        Input::new("code", None),
        Input::new("day", Some("")),
    ];

    let file = Rows::read(&path, &inputs).map_err(|failure| failure.message)?;

    let rows = file.rows.into_iter();
    let joined = rows.map(|row| Vec::from_iter(row.inputs.into_values()).join(" "));
    Ok(joined.collect())
}

fn read_workbook(mut workbook: Workbook) -> Result<Vec<String>, String> {
    read("a.xlsx", &workbook.save_to_buffer().unwrap())
}

fn number_format(code: &str) -> Format {
    Format::new().set_num_format(code)
}

#[test]
fn files_as_people_save_them_give_the_same_rows() {
    let utf16: Vec<u8> = "\u{feff}Full name\tCode\r\nZoë\t007\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let files: [(&str, &[u8]); 5] = [
        ("a.csv", "\u{feff}full_name,code\r\nZoë,007".as_bytes()),
        (
            "a.CSV",
            b"Orders, May\n\nNotes;FULL NAME;Code;\n;;;\nx,y;Zo\xeb;007;\n\n",
        ),
        ("a.txt", &utf16),
        ("a.tsv", "code\tfull name\r007\tZoë\r".as_bytes()),
        (
            "a.jsonl",
            "{\"FullName\":\"Zoë\",\"code\":\"007\",\"day\":null}\n".as_bytes(),
        ),
    ];

    for (name, bytes) in files {
        assert_eq!(read(name, bytes).unwrap(), ["007 Zoë"], "{name}");
    }
}

#[test]
fn a_workbook_gives_its_cells_as_a_person_would_type_them() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Read me").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 1, "Orders").unwrap();
    sheet.write_row(2, 1, ["Full name", "Code", "Day"]).unwrap();

    let day = ExcelDateTime::from_ymd(2031, 5, 2).unwrap();
    let padded = number_format("00000");
    let day_first = number_format("dd/mm/yy");
    sheet.write(3, 1, 0.1 + 0.2).unwrap();
    sheet.write_with_format(3, 2, 1234, &padded).unwrap();
    sheet.write_with_format(3, 3, day, &day_first).unwrap();

    assert_eq!(read_workbook(workbook).unwrap(), ["01234 2031-05-02 0.3"]);
}

fn workbook_of_formatted_numbers() -> Workbook {
    let numbers = [
        (0.15, "0%"),
        (100.0 / 3.0, "#,##0.00"),
        (7.0, "\"INV-\"0000"),
    ];
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["full_name", "code"]).unwrap();

    for (row, (number, code)) in (1..).zip(numbers) {
        let format = number_format(code);
        sheet.write(row, 0, "a").unwrap();
        sheet.write_with_format(row, 1, number, &format).unwrap();
    }
    workbook
}

#[test]
fn a_number_is_taken_as_its_format_shows_it() {
    let rows = read_workbook(workbook_of_formatted_numbers()).unwrap();

    assert_eq!(rows, ["15% a", "33.33 a", "INV-0007 a"]);
}

#[test]
fn a_hidden_row_is_refused() {
    let mut workbook = workbook_of_formatted_numbers();
    let sheet = workbook.worksheet_from_index(0).unwrap();
    sheet.set_row_hidden(2).unwrap();

    let message = read_workbook(workbook).unwrap_err();

    assert!(message.contains("row 3 is hidden"));
}

#[test]
fn what_is_ambiguous_is_named() {
    let cases = [
        ("full_name,code,Code\na,b,c", "two columns"),
        ("full_name,kode\na,b", "`kode`"),
        ("full_name,code\n\nAcme, Ltd,7", "row 3 has more cells"),
        ("full_name,code\na,1.23E+11", "rounded"),
        ("full_name,code\na,", "is empty"),
        ("full_name,code\na,\"b\nc,d\n", "never closed"),
        ("full_name,code\na,1\nTotal,1", "looks like a total"),
        ("full_name,code\n\"a,1\nb,2\nc\",3", "takes in the rows"),
        ("a,b\n1,2", "no header"),
    ];

    for (text, expected) in cases {
        let message = read("a.csv", text.as_bytes()).unwrap_err();
        assert!(message.contains(expected), "{text}");
    }
}

fn row(cells: &[(&str, &str)]) -> DataRow {
    cells
        .iter()
        .map(|(name, text)| ((*name).into(), (*text).into()))
        .collect()
}

fn rows_like_formulas() -> [DataRow; 6] {
    ["=1+1", "-5.20", "-1+cmd", "@a", "+49 1", "=1+1"].map(|id| row(&[("Id", id)]))
}

#[test]
fn saved_cells_are_no_formulas() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out/a.csv");

    let mut appender = Appender::new(path.clone(), Some("id".into()));
    appender.add(&rows_like_formulas()).unwrap();

    assert_eq!(
        std::fs::read_to_string(path).unwrap(),
        "\u{feff}Id\n'=1+1\n-5.20\n'-1+cmd\n'@a\n'+49 1\n"
    );
}

#[test]
fn a_key_is_written_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out/a.csv");
    let add_all = || {
        let mut appender = Appender::new(path.clone(), Some("id".into()));
        appender.add(&rows_like_formulas()).unwrap()
    };

    assert_eq!(add_all(), 5);
    let written = std::fs::read(&path).unwrap();
    assert_eq!(add_all(), 0);
    assert_eq!(std::fs::read(&path).unwrap(), written);
}

/// Windows-1252, with semicolons, CRLF and a column that a person has added.
const SAVED_BY_EXCEL: &[u8] = b"Mine;NAME;Id\r\nx;Zo\xeb;1\r\n";

fn file_saved_by_excel() -> (NamedTempFile, Appender) {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(&file, SAVED_BY_EXCEL).unwrap();
    let appender = Appender::new(file.path().into(), Some("Id".into()));
    (file, appender)
}

#[test]
fn a_file_that_a_person_has_saved_keeps_its_layout() {
    let (file, mut appender) = file_saved_by_excel();
    let rows = [
        row(&[("Id", "1"), ("Name", "Again")]),
        row(&[("Id", "2"), ("Name", "é;")]),
    ];

    appender.add(&rows).unwrap();

    assert_eq!(
        std::fs::read(&file).unwrap(),
        b"Mine;NAME;Id\r\nx;Zo\xeb;1\r\n;\"\xe9;\";2\r\n"
    );
}

#[test]
fn a_value_with_no_column_is_refused() {
    let (file, mut appender) = file_saved_by_excel();

    let added = appender.add(&[row(&[("Id", "3"), ("Other", "x")])]);

    assert!(added.is_err());
    assert_eq!(std::fs::read(&file).unwrap(), SAVED_BY_EXCEL);
}

#[test]
fn text_that_the_encoding_cannot_hold_is_refused() {
    let (file, mut appender) = file_saved_by_excel();

    let added = appender.add(&[row(&[("Id", "日")])]);

    assert!(added.is_err());
    assert_eq!(std::fs::read(&file).unwrap(), SAVED_BY_EXCEL);
}
