//! Closeness in meaning, by embeddings.

use dryturn_model::Embedder;

use crate::{Case, Grade};

/// The cosine that passes unless another is asked for.
pub const SIMILAR_ENOUGH: f64 = 0.7;

/// Allows for rounding, so that equal vectors meet a threshold of 1.
const TOLERANCE: f64 = 1e-9;

/// Passes if the cosine between the answer and the `expected_output` is at least `threshold`.
pub async fn similar(embedder: &dyn Embedder, case: &Case, threshold: f64) -> Grade {
    let mut grade = Grade {
        criterion: "similar".to_owned(),
        threshold: Some(threshold),
        ..Grade::default()
    };
    let Some(expected) = &case.expected_output else {
        grade.reason = "`similar` needs `expected_output`".to_owned();
        return grade;
    };
    let embeddings = match embedder.embed(&[&case.output, expected]).await {
        Ok(embeddings) => embeddings,
        Err(error) => {
            grade.reason = format!("the embeddings could not be had: {error}");
            return grade;
        }
    };
    grade.model = Some(embeddings.model);
    grade.usage = embeddings.usage;
    match cosine(&embeddings.vectors) {
        Some(cosine) => {
            grade.score = Some(cosine);
            grade.passed = Some(cosine + TOLERANCE >= threshold);
            grade.reason =
                format!("the similarity is {cosine:.3}, against a threshold of {threshold}");
        }
        None => grade.reason = "the embeddings cannot be compared".to_owned(),
    }
    grade
}

/// There is none unless there are two vectors of one length, and neither is zero.
fn cosine(vectors: &[Vec<f64>]) -> Option<f64> {
    let [a, b] = vectors else { return None };
    if a.len() != b.len() {
        return None;
    }
    let cosine = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
    cosine.is_finite().then_some(cosine)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
