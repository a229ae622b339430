use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::*;
use crate::domain::routine::{DataRow, Input};

fn read(name: &str, bytes: &[u8]) -> Result<Vec<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    let inputs = [
        Input::new("full_name", None),
        Input::new("code", None),
        Input::new("day", Some("")),
    ];
    let rows = Rows::read(&folder.path().join(name), &inputs)
        .map_err(|failure| failure.message)?
        .rows;
    Ok(rows
        .into_iter()
        .map(|row| row.inputs.into_values().collect::<Vec<_>>().join(" "))
        .collect())
}

#[test]
fn files_as_people_save_them_give_the_same_rows() {
    let wide: Vec<u8> = "\u{feff}Full name\tCode\r\nZoë\t007\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let files: [(&str, &[u8]); 5] = [
        ("a.csv", "\u{feff}full_name,code\r\nZoë,007".as_bytes()),
        (
            "a.CSV",
            b"Orders, May\n\nNotes;FULL NAME;Code;\n;;;\nx,y;Zo\xeb;007;\n\n",
        ),
        ("a.txt", &wide),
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
fn a_workbook_keeps_its_dates_and_padded_numbers() {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Read me").unwrap();
    let sheet = book.add_worksheet();
    sheet
        .write(0, 1, "Orders")
        .unwrap()
        .write_row(2, 1, ["Full name", "Code", "Day"])
        .unwrap()
        .write(3, 1, 0.1 + 0.2)
        .unwrap();
    sheet
        .write_with_format(3, 2, 1234, &Format::new().set_num_format("00000"))
        .unwrap();
    sheet
        .write_with_format(
            3,
            3,
            ExcelDateTime::from_ymd(2031, 5, 2).unwrap(),
            &Format::new().set_num_format("dd/mm/yy"),
        )
        .unwrap();
    assert_eq!(
        read("a.xlsx", &book.save_to_buffer().unwrap()).unwrap(),
        ["01234 2031-05-02 0.3"]
    );
}

#[test]
fn a_number_is_taken_as_its_format_shows_it_and_a_hidden_row_is_named() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["full_name", "code"]).unwrap();
    for (row, (number, format)) in (1..).zip([
        (0.15, "0%"),
        (100.0 / 3.0, "#,##0.00"),
        (7.0, "\"INV-\"0000"),
    ]) {
        sheet
            .write(row, 0, "a")
            .unwrap()
            .write_with_format(row, 1, number, &Format::new().set_num_format(format))
            .unwrap();
    }
    assert_eq!(
        read("a.xlsx", &book.save_to_buffer().unwrap()).unwrap(),
        ["15% a", "33.33 a", "INV-0007 a"]
    );
    book.worksheet_from_index(0)
        .unwrap()
        .set_row_hidden(2)
        .unwrap();
    assert!(
        read("a.xlsx", &book.save_to_buffer().unwrap())
            .unwrap_err()
            .contains("row 3 is hidden")
    );
}

#[test]
fn what_is_ambiguous_is_named() {
    for (text, said) in [
        ("full_name,code,Code\na,b,c", "two columns"),
        ("full_name,kode\na,b", "`kode`"),
        ("full_name,code\n\nAcme, Ltd,7", "row 3 has more cells"),
        ("full_name,code\na,1.23E+11", "rounded"),
        ("full_name,code\na,", "is empty"),
        ("full_name,code\na,\"b\nc,d\n", "never closed"),
        ("full_name,code\na,1\nTotal,1", "looks like a total"),
        ("full_name,code\n\"a,1\nb,2\nc\",3", "takes in the rows"),
        ("a,b\n1,2", "no header"),
    ] {
        assert!(
            read("a.csv", text.as_bytes()).unwrap_err().contains(said),
            "{text}"
        );
    }
}

fn record(cells: &[(&str, &str)]) -> DataRow {
    cells
        .iter()
        .map(|(name, text)| ((*name).into(), (*text).into()))
        .collect()
}

#[test]
fn saved_cells_are_no_formulas_and_a_key_is_written_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out/a.csv");
    let records =
        ["=1+1", "-5.20", "-1+cmd", "@a", "+49 1", "=1+1"].map(|id| record(&[("Id", id)]));
    assert_eq!(
        Appender::new(path.clone(), Some("id".into()))
            .add(&records)
            .unwrap(),
        5
    );
    assert_eq!(
        Appender::new(path.clone(), Some("id".into()))
            .add(&records)
            .unwrap(),
        0
    );
    assert_eq!(
        std::fs::read_to_string(path).unwrap(),
        "\u{feff}Id\n'=1+1\n-5.20\n'-1+cmd\n'@a\n'+49 1\n"
    );
}

#[test]
fn a_file_that_a_person_has_saved_keeps_its_ways() {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(&file, b"Mine;NAME;Id\r\nx;Zo\xeb;1\r\n").unwrap();
    let mut appender = Appender::new(file.path().into(), Some("Id".into()));
    appender
        .add(&[
            record(&[("Id", "1"), ("Name", "Again")]),
            record(&[("Id", "2"), ("Name", "é;")]),
        ])
        .unwrap();
    assert!(
        appender
            .add(&[record(&[("Id", "3"), ("Other", "x")])])
            .is_err()
            && appender.add(&[record(&[("Id", "日")])]).is_err()
    );
    assert_eq!(
        std::fs::read(&file).unwrap(),
        b"Mine;NAME;Id\r\nx;Zo\xeb;1\r\n;\"\xe9;\";2\r\n"
    );
}
