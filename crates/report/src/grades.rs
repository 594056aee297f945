//! What every report says of a judge's score.

use dryturn_results::GradeSummary;

/// The score, and what it was held to, if the grade has either.
pub(crate) fn score(grade: &GradeSummary) -> Option<String> {
    let score = match grade.score {
        Some(score) => rounded(score).to_string(),
        None if grade.threshold.is_some() => "none was given".to_owned(),
        None => return None,
    };
    let rule = match grade.threshold {
        Some(threshold) if grade.scores_a_fault => {
            let most = rounded(1.0 - threshold);
            format!("the threshold of {threshold} allows at most {most}")
        }
        Some(threshold) => format!("the threshold is {threshold}"),
        None => "no threshold is set, so the judge's yes or no decides".to_owned(),
    };
    Some(format!("{score}; {rule}"))
}

/// Without the last digits of a subtraction or a cosine.
fn rounded(score: f64) -> f64 {
    (score * 1e6).round() / 1e6
}
