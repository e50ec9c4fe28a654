use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::*;

/// A history on the second sheet, below a title, with the date and the time of day apart.
fn workbook() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let cover = workbook.add_worksheet().set_name("Cover").unwrap();
    cover.write_row(0, 0, ["vibration", "fault"]).unwrap();

    let sheet = workbook.add_worksheet().set_name("History").unwrap();
    sheet.write(0, 1, "Pump station").unwrap();
    sheet
        .write_row(
            2,
            1,
            [
                "day",
                "time",
                "vibration",
                "temperature",
                "running",
                "fault",
                "mode",
            ],
        )
        .unwrap();
    let day = ExcelDateTime::from_ymd(2026, 3, 1).unwrap();
    let clock = ExcelDateTime::from_hms(13, 30, 0).unwrap();
    for row in [3, 5] {
        sheet
            .write_with_format(row, 1, &day, &Format::new().set_num_format("dd/mm/yy"))
            .unwrap();
        sheet
            .write_with_format(row, 2, &clock, &Format::new().set_num_format("hh:mm"))
            .unwrap();
        sheet.write(row, 3, 1.234).unwrap();
        sheet.write(row, 4, "81,5").unwrap();
        sheet.write(row, 5, true).unwrap();
        sheet.write(row, 6, "wear,\n\"outer\" race").unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_sheet_reads_as_a_table_with_its_row_numbers() {
    let decoder = decoder_with(&input(r#"{"sheet":"history"}"#));
    let file = workbook();
    let rows = read_rows(&decoder, &file[..], None, Want::Cases).unwrap();
    let rows: Vec<_> = rows
        .map(Result::unwrap)
        .map(|(line, row)| (line, show(&row)))
        .collect();
    let row = "time=2026-03-01T13:30:00Z temperature=81.5 vibration=1.234 running=true fault=wear,\n\"outer\" race";
    assert_eq!(rows, [(4, row.to_owned()), (6, row.to_owned())]);
}

#[test]
fn the_choice_of_sheet_is_never_silent() {
    let (decoder, file) = (decoder(), workbook());
    let rows = read_rows(&decoder, &file[..], None, Want::Cases).unwrap();
    assert_mentions(
        &rows.notes().concat(),
        &["sheet `History`", "input.sheet", "`Cover`"],
    );
    let error = read_with(&input(r#"{"sheet":"Log"}"#), &file, Want::Cases).unwrap_err();
    assert_mentions(&error.to_string(), &["input.sheet", "`Cover`, `History`"]);
}

#[test]
fn a_workbook_cut_short_is_refused() {
    let file = workbook();
    for length in (4..file.len() - 22).step_by(97) {
        assert_mentions(&refusal(&file[..length]), &["xlsx"]);
    }
}
