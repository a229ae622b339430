use calamine::ExcelDateTimeType;

use super::*;

fn shown(value: Data, code: &str) -> String {
    let shown = Formatter::default().show(&value, code);
    shown.map_or_else(|fault| fault.to_string(), |shown| shown.text)
}

#[test]
fn a_number_is_shown_as_its_format_says() {
    for (number, code, wanted) in [
        (0.1 + 0.2, "General", "0.3"),
        (123_456_789_012.0, "General", "123456789012"),
        (417.0, "@", "417"),
        (0.075, r"0.0%_);\(0.0%\)", "7.5%"),
        (0.15, "0.00%", "15.00%"),
        (0.075, r"0.0\ %", "7.5%"),
        (15.0, r"0\%", "15%"),
        (15.0, r#"0"%""#, "15%"),
        (18.4, "0.00", "18.40"),
        (18.4, "0.0000", "18.4000"),
        (2.675, "0.00", "2.68"),
        (1.005, "0.00", "1.01"),
        (2.5, "0", "3"),
        (
            0.123_456_789_012_345,
            "0.00000000000000000",
            "0.12345678901234500",
        ),
        (999_999_999_999_999.0, "0", "999999999999999"),
        (1_234_567_890_123.45, "0.00", "1234567890123.45"),
        (5.0, "0.##", "5"),
        (1234.0, "00000", "01234"),
        (1_234_567_890.0, r"000\.000\.000\-00", "012.345.678-90"),
        (1_234_567_890.0, r#"000"."000"."000"-"00"#, "012.345.678-90"),
        (12_345_678.0, "000-00-0000", "012-34-5678"),
        (612_345_678.0, r"00\ ##\ ##\ ##\ ##", "06 12 34 56 78"),
        (
            5_551_234.0,
            r"[<=9999999]###\-####;\(###\)\ ###\-####",
            "555-1234",
        ),
        (
            2_125_551_234.0,
            r"[<=9999999]###\-####;\(###\)\ ###\-####",
            "(212) 555-1234",
        ),
        (7.0, r#""INV-"0000"#, "INV-0007"),
        (12_345.0, r#""INV-"0000"#, "INV-12345"),
        (7.0, r#""INV-"General"#, "INV-7"),
        (2.5, r#"General" general""#, "2.5 general"),
        (1.005, r#"0.00" m""#, "1.01 m"),
        (-5.0, r#"0" Cr";0" Dr""#, "5 Dr"),
        (-500.0, r#"[>100]0" big";0" small""#, "-500 small"),
        (1234.56, "[<1]0.00%;#,##0.00", "1234.56"),
        (0.075, "[>1]0;0.0%", "7.5%"),
        (21_340_001.0, r"[<=99999]00000;00000\-0000", "02134-0001"),
        (1.5, "# ?/?", "1 1/2"),
        (1.0, r#""Yes";;"No""#, "Yes"),
        (0.0, r#""Yes";;"No""#, "No"),
    ] {
        assert_eq!(shown(Data::Float(number), code), wanted, "{code}");
    }
}

#[test]
fn an_amount_is_a_plain_number() {
    let accounting = r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#;
    for (number, code, wanted) in [
        (1234.5, "#,##0.00", "1234.50"),
        (1234.5, r"#,##0.00\ [$€-407]", "1234.50"),
        (1234.5, r#"#,##0.00\ "zł""#, "1234.50"),
        (12.5, r#""£"0.00"#, "12.50"),
        (-1234.5, accounting, "-1234.50"),
        (0.0, accounting, "0.00"),
        (12.5, r"[$€-2]\ General", "12.5"),
        (-1.234, "0.0;-0.000", "-1.234"),
        (0.0, "#,###", "0"),
        (0.5, "#.00", "0.50"),
        (-5.0, "0.00;[Red]0.00", "-5.00"),
        (-0.075, r"0.0%_);\(0.0%\)", "-7.5%"),
        (-5.0, r#"0" kg";[Red]0" kg""#, "-5 kg"),
        (1_234_567.0, r#"#,##0,"K""#, "1234567"),
        (123_456.0, "0.00E+00", "123456"),
    ] {
        assert_eq!(shown(Data::Float(number), code), wanted, "{code}");
    }
}

#[test]
fn a_moment_has_the_parts_that_its_format_shows() {
    let afternoon = 47_971.0 + (14.0 * 3600.0 + 30.0 * 60.0 + 15.0) / 86_400.0;
    for (days, code, wanted) in [
        (afternoon, "dd/mm/yyyy", "2031-05-03"),
        (afternoon, "m/d/yy h:mm", "2031-05-03 14:30"),
        (afternoon, "yyyy-mm-dd h:mm:ss", "2031-05-03 14:30:15"),
        (afternoon, r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", "2031-05-03"),
        (afternoon, "h:mm AM/PM", "14:30"),
        (afternoon, "", "2031-05-03 14:30:15"),
        (47_971.999_999_9, "yyyy-mm-dd", "2031-05-03"),
        (0.333_333_3, "h:mm:ss", "08:00"),
        (1.5625, r#"d "days" h:mm"#, "1 days 13:30"),
        (90.0 / 86_400.0, "mm:ss", "01:30"),
    ] {
        let serial = ExcelDateTime::new(days, ExcelDateTimeType::DateTime, false);
        assert_eq!(shown(Data::DateTime(serial), code), wanted, "{code}");
    }
}

#[test]
fn a_duration_may_be_longer_than_a_day() {
    for (hours, code, wanted) in [
        (37.5, "[h]:mm", "37:30"),
        (7.1, "[hh]:mm:ss", "07:06:00"),
        (-1.5, "[h]:mm", "-1:30"),
    ] {
        let serial = ExcelDateTime::new(hours / 24.0, ExcelDateTimeType::TimeDelta, false);
        assert_eq!(shown(Data::DateTime(serial), code), wanted, "{code}");
    }
}

#[test]
fn text_keeps_what_its_format_adds() {
    assert_eq!(shown(Data::String("7".into()), r#""INV-"@"#), "INV-7");
    assert_eq!(shown(Data::String("seven".into()), "0.00"), "seven");
}

#[test]
fn no_format_causes_a_panic() {
    let pieces = [
        "0",
        "#",
        "?",
        ".",
        ",",
        "%",
        ";",
        "/",
        "\"é\"",
        "\\",
        "_",
        "*",
        "[",
        "]",
        "[h]",
        "[>5]",
        "[$€-407]",
        "E+",
        "@",
        "d",
        "mm",
        "yyyy",
        "h",
        "ss",
        " ",
        "General",
        "AM/PM",
        "B2",
        "9",
        "0000000000",
    ];
    let numbers = [
        0.0,
        -0.5,
        1e-300,
        7.0,
        999_999_999_999_999.0,
        -3e9,
        2_958_466.5,
    ];
    let mut random = fastrand::Rng::with_seed(1);

    for _ in 0..20_000 {
        let length = random.usize(1..9);
        let code: String = (0..length)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let number = numbers[random.usize(..numbers.len())];
        let serial = ExcelDateTime::new(number, ExcelDateTimeType::TimeDelta, false);

        assert!(!shown(Data::Float(number), &code).is_empty(), "{code}");
        assert!(!shown(Data::DateTime(serial), &code).is_empty(), "{code}");
    }
}
