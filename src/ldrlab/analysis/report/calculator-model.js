"use strict";
// The saved model's arithmetic, as `ldrlab predict` does it. A row is an array of coded columns,
// with NaN for what was not measured.
const model = JSON.parse(document.getElementById("model").textContent);
const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);
const clip = (x, least, greatest) => Math.min(Math.max(x, least), greatest);
const placeOfGreatest = (numbers) => numbers.indexOf(Math.max(...numbers));

function median(numbers) {
  const ordered = numbers.slice().sort((a, b) => a - b), middle = (ordered.length - 1) / 2;
  return (ordered[Math.floor(middle)] + ordered[Math.ceil(middle)]) / 2;
}

// Null if the row has no scale, as when every amount is 0.
function normalised(row) {
  if (!model.normaliser) return row;
  const { method, columns, reference } = model.normaliser;
  const measured = [...columns.keys()].filter((k) => !Number.isNaN(row[columns[k]]));
  const amounts = measured.map((k) => row[columns[k]]), usual = measured.map((k) => reference[k]);
  const tiny = Number.MIN_VALUE;  // so that columns whose medians are all 0 share alike
  let centre = 0, scale = sum(amounts) / ((sum(usual) + tiny * usual.length) / (sum(reference) + tiny * reference.length));
  if (method === "pqn") {
    scale = median(amounts.map((x, k) => x / usual[k]).filter((ratio) => ratio > 0 && isFinite(ratio)));
  } else if (method === "snv") {
    const count = Math.max(amounts.length, 2);
    centre = sum(amounts) / count;
    scale = Math.sqrt(sum(amounts.map((x) => (x - centre) ** 2)) / (count - 1));
  }
  const changed = row.slice();
  for (const j of columns) changed[j] = (row[j] - centre) / scale;
  return scale > 0 && isFinite(scale) ? changed : null;
}

const fieldsByName = new Map(model.fields.map((field) => [field.name, field]));

// A term whose feature was not measured takes its mean.
function termValue(term, row) {
  if (term.transform === "intercept") return 1;
  if (term.transform === "normalising") return 0;
  const { column, indicated } = fieldsByName.get(term.feature), isGap = Number.isNaN(row[column]);
  if (term.transform === "missing") return Number(isGap);
  if (isGap) return term.mean;
  if (term.transform === "level") return row[column + indicated.indexOf(term.level)];
  return term.transform === "log" ? Math.log(Math.max(row[column] + term.shift, term.floor)) : row[column];
}

function asShares(weights) {
  return weights.map((x) => x / sum(weights));
}

// At the prevalence that the model assumes.
function probabilities(row) {
  const logits = model.classes.map((name) => sum(
    model.terms.filter((term) => term.outcome === name)
      .map((term) => term.coefficient * termValue(term, row))));
  return asShares(logits.map((logit) => Math.exp(logit - Math.max(...logits))));
}

function atPrevalences(each, prevalences) {
  return asShares(each.map((x, i) => x * prevalences[i] / model.priors[i]));
}

// From the model's own probabilities, so that the same patients get each call at any prevalence.
function callOf(each) {
  const i = model.positive;
  if (i === null || model.call === "likeliest") return placeOfGreatest(each.map((x, k) => x / model.cuts[k]));
  return each[i] >= model.cuts[i] ? i : 1 - i;
}

const SLIPS = [1000, 1 / 1000];  // as from mg to µg
const withValue = (row, column, value) => row.map((x, j) => j === column ? value : x);

// The numeric fields that lie outside their central range, and on which the call hangs. It does if
// it would differ at the typical value, or in a unit that brings the value among the training rows'.
function decisiveOutliers(row, scaled) {
  const callFor = (values) => callOf(probabilities(values)), call = callFor(scaled);
  // A model that was updated from format 3 has the ranges of its values as they are typed.
  const isAsTyped = model.normaliser && !model.normaliser.isJudged, judged = isAsTyped ? row : scaled;
  const changesCall = (values) => {
    const changed = isAsTyped ? normalised(values) : values;
    return changed !== null && callFor(changed) !== call;
  };
  const outliers = model.fields.filter(({ levels, isYesOrNo, column, central }) =>
    !levels.length && !isYesOrNo && (judged[column] < central[0] || judged[column] > central[2]));
  const decisive = outliers.filter(({ column, central, seen }) =>
    changesCall(withValue(judged, column, central[1])) || SLIPS.some((factor) => {
      const typed = withValue(row, column, row[column] * factor), meant = isAsTyped ? typed : normalised(typed);
      return meant !== null && meant[column] >= seen[0] && meant[column] <= seen[1] && changesCall(meant);
    }));
  if (decisive.length) return decisive;
  // Several may decide the call together, as when all are in another unit.
  const drawnIn = outliers.reduce(
    (values, { column, central }) => withValue(values, column, clip(judged[column], central[0], central[2])), judged);
  return changesCall(drawnIn) ? outliers : [];
}
