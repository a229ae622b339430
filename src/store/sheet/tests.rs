use encoding_rs::Encoding;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use tempfile::TempPath;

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

    let file = Rows::read(&path, &inputs, None).map_err(|failure| failure.message)?;

    let rows = file.rows.into_iter();
    let joined = rows.map(|row| Vec::from_iter(row.inputs.to_map().into_values()).join(" "));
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
        ("full_name,code\n---,---\na,1", "row 2 is only a line"),
        ("a,b\n1,2", "no header"),
    ];

    for (text, expected) in cases {
        let message = read("a.csv", text.as_bytes()).unwrap_err();
        assert!(message.contains(expected), "{text}");
    }
}

fn file_of(
    name: &str,
    bytes: &[u8],
    input: Input,
    encoding: Option<&'static Encoding>,
) -> Result<Rows, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    Rows::read(&path, &[input], encoding).map_err(|failure| failure.message)
}

fn values(file: &Rows) -> Vec<&str> {
    let inputs = file
        .rows
        .iter()
        .flat_map(|row| row.inputs.iter().map(|(_, value)| value));
    inputs.map(String::as_str).collect()
}

#[test]
fn an_encoding_is_detected_and_named() {
    for (encoding, name) in [
        (encoding_rs::SHIFT_JIS, "さとう はなこ"),
        (encoding_rs::WINDOWS_1251, "Мария Соколова"),
        (encoding_rs::WINDOWS_1250, "Michał Wójcik"),
        (encoding_rs::WINDOWS_1252, "Jürgen Weiß"),
        (encoding_rs::EUC_KR, "김민준 이서연"),
    ] {
        let text = format!("name\n{name}\n");
        let file = file_of(
            "a.csv",
            &encoding.encode(&text).0,
            Input::new("name", None),
            None,
        )
        .unwrap();

        assert_eq!(values(&file), [name]);
        assert!(file.notices()[0].contains(encoding.name()));
    }
}

#[test]
fn a_guess_that_no_spreadsheet_would_have_saved_is_refused() {
    let bytes = encoding_rs::WINDOWS_1250.encode("name\nPaweł Bąk\n").0;

    let message = file_of("a.csv", &bytes, Input::new("name", None), None).unwrap_err();

    assert!(message.contains("save the file as UTF-8"), "{message}");
}

#[test]
fn a_stated_encoding_is_taken_and_must_fit() {
    let read = |encoding| {
        file_of(
            "a.csv",
            b"name\n\xa3\n",
            Input::new("name", None),
            Some(encoding),
        )
    };

    assert_eq!(values(&read(encoding_rs::WINDOWS_1250).unwrap()), ["Ł"]);
    assert!(
        read(encoding_rs::UTF_8)
            .unwrap_err()
            .contains("line 2 is not UTF-8")
    );
}

#[test]
fn digits_stay_as_they_are_written() {
    let json = br#"{"full_name": 123456789012345678901234, "code": 0.10}"#;

    assert_eq!(
        read("a.jsonl", json).unwrap(),
        ["0.10 123456789012345678901234"]
    );
    assert_eq!(
        read("a.csv", b"full_name,code\n=\"007\",\"=\"\"1,0\"\"\"").unwrap(),
        ["1,0 007"]
    );
}

#[test]
fn a_column_of_dates_settles_its_order() {
    let read = |format: &str, cells: &str| {
        let input = Input {
            format: Some(format.into()),
            ..Input::new("day", None)
        };
        file_of("a.csv", format!("day\n{cells}").as_bytes(), input, None)
            .map(|file| values(&file).join(" "))
    };

    assert_eq!(
        read("YYYY-MM-DD", "3/5/2031\n28/11/2031 9:30").unwrap(),
        "2031-05-03 2031-11-28"
    );
    assert_eq!(
        read("DD/MM/YYYY", "03/05/2031\n11/28/2031").unwrap(),
        "2031-03-05 2031-11-28"
    );
    assert_eq!(read("DD/MM/YYYY", "03/05/2031").unwrap(), "03/05/2031");
    for unclear in [
        "03/05/2031\n04/05/2031",
        "03.05.2031\n11/28/2031",
        "28/11/2031\n11/28/2031",
    ] {
        assert!(
            read("YYYY-MM-DD", unclear)
                .unwrap_err()
                .contains("which number is the month")
        );
    }
}

/// Two rows under a header, with these cells merged: first row, first column, last row, last column.
fn with_merged((top, left, bottom, right): (u32, u16, u32, u16)) -> Result<Vec<String>, String> {
    let rows = [
        ["full_name", "code", "note"],
        ["Ann", "1", "x"],
        ["Bob", "2", "y"],
    ];
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row_matrix(0, 0, rows).unwrap();
    let text = rows[top as usize][left as usize];
    sheet
        .merge_range(top, left, bottom, right, text, &Format::new())
        .unwrap();
    read_workbook(workbook)
}

#[test]
fn a_merged_cell_counts_for_each_row_beside_it() {
    assert_eq!(with_merged((1, 1, 2, 1)).unwrap(), ["1 Ann", "1 Bob"]);
    assert_eq!(with_merged((1, 1, 1, 2)).unwrap(), ["1 Ann", "2 Bob"]);
}

#[test]
fn merged_cells_that_leave_a_doubt_are_refused() {
    assert!(
        with_merged((1, 0, 1, 1))
            .unwrap_err()
            .contains("row 2: `code` is merged")
    );
    assert!(
        with_merged((0, 1, 1, 1))
            .unwrap_err()
            .contains("merged with the header")
    );
}

/// The values of a workbook whose first column is `code`, once `fill` has added its rows.
fn codes(fill: impl FnOnce(&mut Worksheet)) -> Result<String, String> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["code", "note"]).unwrap();
    fill(sheet);

    let bytes = workbook.save_to_buffer().unwrap();
    file_of("a.xlsx", &bytes, Input::new("code", None), None).map(|file| values(&file).join(" "))
}

#[test]
fn a_heading_across_the_columns_is_no_row() {
    let read = codes(|sheet| {
        sheet
            .merge_range(1, 0, 1, 1, "North", &Format::new())
            .unwrap();
    });

    assert!(read.unwrap_err().contains("as a heading is"));
}

#[test]
fn a_zero_that_stands_for_a_result_is_refused() {
    let read = |formula| codes(|sheet| _ = sheet.write_formula(1, 0, formula).unwrap());

    assert!(
        read(Formula::new("=2*21"))
            .unwrap_err()
            .contains("no stored result")
    );
    assert_eq!(read(Formula::new("=2*21").set_result("42")).unwrap(), "42");
}

#[test]
fn a_built_in_currency_format_rounds() {
    let currency = Format::new().set_num_format_index(7);
    let read = codes(|sheet| _ = sheet.write_with_format(1, 0, 1234.567, &currency).unwrap());

    assert_eq!(read.unwrap(), "1234.57");
}

#[test]
fn what_would_arrive_changed_is_refused() {
    for (name, bytes, words) in [
        ("a.csv", &b"c\0o\0d\0e\0\n\0a\0"[..], "utf-16le"),
        (
            "a.jsonl",
            br#"{"code":[89441000300123456789]}"#,
            "long number",
        ),
    ] {
        let refusal = file_of(name, bytes, Input::new("code", None), None).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn another_kind_of_workbook_is_refused() {
    let mut ods = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    ods.start_file("content.xml", zip::write::SimpleFileOptions::default())
        .unwrap();
    let ods = ods.finish().unwrap().into_inner();

    for bytes in [ods.as_slice(), b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"] {
        assert!(read("a", bytes).unwrap_err().contains("save it as xlsx"));
    }
}

#[cfg(unix)]
#[test]
fn a_stream_with_no_end_is_refused() {
    let failure = Rows::read("/dev/zero".as_ref(), &[], None).unwrap_err();

    assert!(failure.message.contains("limit of 128 MB"));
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

fn file_saved_by_excel() -> (TempPath, Appender) {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    // Windows does not replace a file that is open.
    let file = file.into_temp_path();
    std::fs::write(&file, SAVED_BY_EXCEL).unwrap();
    let appender = Appender::new(file.to_path_buf(), Some("Id".into()));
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
