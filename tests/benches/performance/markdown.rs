//! Printing figures as Markdown tables.

/// Begins a Markdown table whose first column is text and whose others are figures.
pub fn table(headings: &[&str]) {
    println!("\n| {} |", headings.join(" | "));
    println!("|---{}|", "|--:".repeat(headings.len() - 1));
}

pub fn row(name: &str, figures: &[f64]) {
    let cells: Vec<String> = figures.iter().map(|&figure| rounded(figure)).collect();
    println!("| {name} | {} |", cells.join(" | "));
}

/// To three significant digits, and blank for NaN.
fn rounded(figure: f64) -> String {
    match format!("{figure:.2e}").parse::<f64>() {
        Ok(figure) if figure.is_finite() => figure.to_string(),
        _ => String::new(),
    }
}
