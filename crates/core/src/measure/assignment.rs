//! The assignment problem, by the Hungarian method with shortest augmenting paths.

/// The greatest total gain when no row and no column is used twice. `gains` holds `columns` values
/// for each row, and none is negative.
pub(super) fn best_total(gains: &[f64], columns: usize) -> f64 {
    let rows = gains.len() / columns;
    if rows <= columns {
        assign(rows, columns, |row, column| gains[row * columns + column])
    } else {
        assign(columns, rows, |column, row| gains[row * columns + column])
    }
}

#[derive(Clone, Copy, Default)]
struct Column {
    row: Option<usize>,
    potential: f64,
    /// While a row is being placed: the cheapest way here, and the column that it comes from.
    slack: f64,
    from: usize,
    reached: bool,
}

/// Needs at least as many columns as rows.
fn assign(rows: usize, count: usize, gain: impl Fn(usize, usize) -> f64) -> f64 {
    let mut potentials = vec![0.0; rows];
    // The extra column holds the row that is being placed.
    let mut columns = vec![Column::default(); count + 1];
    for newcomer in 0..rows {
        for column in &mut columns {
            (column.slack, column.reached) = (f64::INFINITY, false);
        }
        columns[count].row = Some(newcomer);
        let mut at = count;
        while let Some(row) = columns[at].row {
            columns[at].reached = true;
            let (mut step, mut next) = (f64::INFINITY, at);
            for (place, column) in columns.iter_mut().enumerate().filter(|(_, c)| !c.reached) {
                let cost = -gain(row, place) - potentials[row] - column.potential;
                if cost < column.slack {
                    (column.slack, column.from) = (cost, at);
                }
                if column.slack < step {
                    (step, next) = (column.slack, place);
                }
            }
            for column in &mut columns {
                match column.row.filter(|_| column.reached) {
                    Some(row) => {
                        potentials[row] += step;
                        column.potential -= step;
                    }
                    None => column.slack -= step,
                }
            }
            at = next;
        }
        while at != count {
            let from = columns[at].from;
            columns[at].row = columns[from].row;
            at = from;
        }
    }
    let taken = columns[..count].iter().enumerate();
    taken
        .filter_map(|(place, column)| Some(gain(column.row?, place)))
        .sum()
}
