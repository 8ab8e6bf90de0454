from pathlib import Path

import pytest

from reportgen import InputError
from reportgen.spec.formula import parse_formula
from reportgen.spec.load import load_spec
from reportgen.spec.terms import expand, term_name

START = "data: {path: d.csv, target: y, positive: yes}\n"
BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 9)}]\n" for old, new in zip("abcdefg", "bcdefgh", strict=True)
)


def load(text, *overrides):
    Path("spec.yaml").write_text(text, encoding="utf-8")
    return load_spec("spec.yaml", overrides).spec


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("data:\n  path: d.csv\n  target: y\n", "line 1: data.positive: this key is required"),
        (
            START + "models:\n  a:\n    kind: logti\n",
            "line 4: models.a.kind: 'logti' is not a kind of model. Did you mean 'logit'?",
        ),
        (
            START + "cutoffs:\n  criteria:\n    - Youden\n    - Yuden\n",
            "line 5: cutoffs.criteria: 'Yuden' is not a criterion. Did you mean 'Youden'?",
        ),
        (START + "cutoffs: {criteria: [FlagRate]}", "FlagRate needs a value"),
        (START + "cutoffs: {criteria: [{name: MinValueSe, value: 90}]}", "at most 1, not '90'"),
        (START + "cutoffs: {criteria: [50]}", "between 0 and 1"),
        (START + "cutoffs: {resamples: 1000000000}", "100000"),
        (START + "split: {train: 0.7, test: 0.2, validation: 0.2}", "add up to 1"),
        (START + "models: {a: {kind: lda, stepwise: aic}}", "takes no 'stepwise'"),
        (START + "models: {logit: {formula: z ~ a}}", "the target is 'y'"),
        (START + "models: {logit: {formula: y ~ s(a)}}", "kind: gam"),
        (START + "models: {logit: {formula: y ~ a b}}", "'b' is out of place"),
        (START + "models: {logit: {formula: \"y ~ I(__import__('os'))\"}}", "'__import__' is not a function"),
        (START + "models: {logit: {formula: y ~ " + "(" * 500 + "}}", "nest"),
        (START + "checks: [{metric: acu, fail_below: 1}]", "Did you mean 'auc'?"),
        (START + "checks: [{metric: auc, model: logti, fail_below: 1}]", "Did you mean 'logit'?"),
        (START + "checks: [{metric: auc}]", "at least one of"),
        (START + "checks: [{metric: auc, warn_below: 0.6, fail_below: 0.7}]", "must rise"),
        (START + "title: a\ntitle: b", "line 3: the key 'title' is given twice"),
        (START + "title: !!python/object/apply:os.getcwd []", "plain data"),
        (START + "title: [", "line 2: this is not valid YAML"),
        (START + 'email: {to: ["a@b.c\\nBcc: x@y.z"], from: a@b.c, host: localhost}', "not one email address"),
        (
            START + "email: {to: a@b.c, from: a@b.c, host: localhost, username: me, security: none}",
            "expose the password",
        ),
        (BOMB, "50,000 values"),
        ("a: " + "[" * 3000, "spec.yaml"),
        ("#" * 300_000, "too long"),
    ],
    ids=lambda value: value[-30:],
)
def test_mistakes(text, words):
    with pytest.raises(InputError, match=r"spec\.yaml") as raised:
        load(text)
    assert words in str(raised.value)


def test_scalars_keep_their_spelling():
    spec = load(
        "title: 2026\ndata: {target: on, positive: 01, negative: N}\n"
        "cutoffs: {criteria: [0.50, {name: mct, cost_fn: 5}]}"
    )
    assert (spec.title, spec.data.target, spec.data.positive, spec.data.negative) == ("2026", "on", "01", ["N"])
    assert [request.label for request in spec.cutoffs.criteria] == ["0.50", "mct(cost_fn=5)"]


def test_overrides():
    plain = load(START, "title=Run #3: review", "data.date_format=%d/%m/%Y", "segments=[a, b]")
    assert (plain.title, plain.data.date_format, list(plain.segments)) == ("Run #3: review", "%d/%m/%Y", ["a", "b"])
    spec = load(
        START + "checks: [{metric: auc, fail_below: 0.7}]", "checks.0.fail_below=0.6", "models.tree.params.max_depth=3"
    )
    assert spec.checks[0].fail_below == 0.6 and spec.models["tree"].params == {"max_depth": 3}
    assert list(spec.models) == ["logit", "lda", "qda", "tree"]
    with pytest.raises(InputError, match=r"--set: cutoffs.resample: .*'resamples'"):
        load(START, "cutoffs.resample=5")


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ . - b", "a c"),
        ("y ~ a * b - a", "b a:b"),
        ("y ~ a:b + c + b:a", "c a:b"),
        ("y ~ (a + b + c)^2 - a:c", "a b c a:b b:c"),
        ("y ~ a * b:c", "a b:c a:b:c"),
        ("y ~ 1 + `x y` + log(x.1) + I(-a^2)", "x y log(x.1) I(-a^2)"),
    ],
)
def test_terms_follow_r(formula, terms):
    assert " ".join(map(term_name, expand(parse_formula(formula), "abc", str))) == terms


def test_an_override_adds_to_a_short_form():
    text = START + "words: credit\nsegments: sex\nmodels: {m: logit}"
    spec = load(text, "words.event=loss", "segments.age.protected=true", "models.m.stepwise=aic")
    assert (spec.words.preset, list(spec.segments), spec.models["m"].kind) == ("credit", ["sex", "age"], "logit")
    assert list(load(START + "segments: [a, b]", "segments.0=c").segments) == ["c", "b"]


def test_fractions_that_add_up_leave_no_test_split():
    assert load(START + "split: {train: 0.7, validation: 0.3}").split.fractions == (0.7, 0.3, 0)


def test_names_within_the_spec():
    assert load(START + "words: {cutoffs: {0.5: Half}}").words.cutoffs == {"0.5": "Half"}
    assert load(START + "models: {A: logit, B: lda, s: {kind: stack, of: [a, b]}}").members("s") == ["A", "B"]
    with pytest.raises(InputError, match="not a valid host name"):
        load(START + "email: {to: a@example.org, from: b@example.org, host: smtp..example.org}")
