//! Closeness in meaning, by embeddings.

use dryturn_model::{Embedder, Embeddings};

use crate::{Case, Grade};

/// The cosine that passes unless another is asked for.
pub const SIMILAR_ENOUGH: f64 = 0.7;

/// Passes if the cosine between the answer and the `expected_output` is at least `threshold`.
pub async fn similar(embedder: &dyn Embedder, case: &Case, threshold: f64) -> Grade {
    let grade = Grade {
        criterion: "similar".to_owned(),
        ..Grade::default()
    };
    let Some(expected) = &case.expected_output else {
        return Grade {
            reason: "`similar` needs `expected_output`".to_owned(),
            ..grade
        };
    };
    match embedder.embed(&[&case.output, expected]).await {
        Err(error) => Grade {
            reason: format!("the embeddings could not be had: {error}"),
            ..grade
        },
        Ok(Embeddings {
            vectors,
            usage,
            model,
        }) => {
            let cosine = cosine(&vectors);
            let reason = cosine.map_or("the embeddings cannot be compared".to_owned(), |cosine| {
                format!("the similarity is {cosine:.3}, against a threshold of {threshold}")
            });
            Grade {
                passed: cosine.map(|cosine| cosine + 1e-9 >= threshold),
                reason,
                model: Some(model),
                usage,
                ..grade
            }
        }
    }
}

fn cosine(vectors: &[Vec<f64>]) -> Option<f64> {
    let [a, b] = vectors else { return None };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    Some(dot(a, b) / (dot(a, a) * dot(b, b)).sqrt())
        .filter(|cosine| a.len() == b.len() && cosine.is_finite())
}
