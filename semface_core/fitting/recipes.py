"""How each shipped file is fitted. A recipe comes after those whose files it depends on."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from semface_core import arrays, shipped
from semface_core.estimation import prior
from semface_core.fitting import (
    corpus,
    fit_matcher,
    fit_outline,
    fit_prior,
    fit_statements,
    fit_witness,
    london,
)
from semface_core.fitting.cache import FeatureCache
from semface_core.fitting.settings import DEFAULTS
from semface_core.fitting.text_tower import text_vectors
from semface_core.saan import aggregator, footage, network, recipe, training
from semface_core.search import model as witness_model
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.shipped import Provenance
from semface_core.synthetic import fit as fit_face_model
from semface_core.synthetic import model as face_model
from semface_core.types import Floats
from semface_core.video import matching
from semface_core.vision import outliner, packs
from semface_core.vision.embedder import embedder_for
from semface_core.words import evidence
from semface_core.words.reading import read

COMMAND = "python -m semface_core.fitting DATA --only"


@dataclass(frozen=True)
class Inputs:
    data: Path
    """The folder that `sources.prepare` fills."""
    labels: Path
    cache: FeatureCache

    @property
    def descriptions(self) -> Path:
        return self.labels / "descriptions.csv"

    @property
    def described(self) -> list[Path]:
        return [self.data / row["path"] for row in london.rows_of(self.descriptions)]

    @property
    def text_cache(self) -> Path:
        return self.cache.folder / "texts"

    def london_files(self, *views: str) -> list[Path]:
        photos = [path for view in views for path in london.photos(self.data, view)]
        return [self.data / "london/landmarks.csv", london.SITTERS, *photos]


@dataclass(frozen=True)
class Recipe:
    file: Path
    fit: Callable[[Inputs, Path], None]
    """Writes the file, with its provenance, at the path given."""


def _face_model(inputs: Inputs, file: Path) -> None:
    fitted = fit_face_model.fit(fit_face_model.read_sitters(inputs.data / "london"))
    digest = shipped.digest(inputs.london_files(london.NEUTRAL))
    shipped.write(file, fitted, Provenance(f"{COMMAND} face-model", [shipped.LONDON], digest))


def _outline(inputs: Inputs, file: Path) -> None:
    digest, settings = shipped.digest(inputs.london_files(london.NEUTRAL)), {"steps": fit_outline.STEPS}
    provenance = Provenance(f"{COMMAND} outline", [shipped.LONDON], digest, settings)
    shipped.write(file, fit_outline.fit(inputs.data), provenance)


def prior_inputs(inputs: Inputs) -> list[Path]:
    everyday = [inputs.descriptions, *inputs.described, *map(corpus.first_photo, inputs.described)]
    return [*inputs.london_files(*london.VIEWS, london.PROFILE), *everyday]


def _prior(inputs: Inputs, file: Path) -> None:
    studio = corpus.studio(inputs.data, inputs.cache)
    everyday = corpus.everyday(inputs.data, inputs.descriptions, inputs.cache)
    fitted = shipped.flatten(fit_prior.fit(studio, everyday).prior)
    shipped.write(
        file,
        {
            name: values if values.dtype == np.float16 else values.astype(np.float32)
            for name, values in fitted.items()
        },
        Provenance(
            f"{COMMAND} prior",
            [shipped.LONDON, shipped.LFW, shipped.DESCRIPTIONS],
            shipped.digest(prior_inputs(inputs)),
            asdict(DEFAULTS) | {"features_version": packs.FEATURES_VERSION},
        ),
    )


@cache
def _left_out(inputs: Inputs) -> dict[str, tuple[corpus.Corpus, Faces]]:
    """Each described person's two photos, by kind, as rated by a fit that left the person out."""
    everyday = corpus.everyday(inputs.data, inputs.descriptions, inputs.cache)
    rated = fit_prior.fit(corpus.studio(inputs.data, inputs.cache), everyday).of_everyday

    def of_kind(kind: str) -> tuple[corpus.Corpus, Faces]:
        shots, belief = everyday.select(rows := everyday.of_kind(kind)), rated.select(rows)
        looks = prior.shipped().of_photos(shots.photos, np.ones(len(shots.person), int)).look
        return shots, Faces(shots.person, belief.mean, np.sqrt(belief.variance), looks).filled()

    return {kind: of_kind(kind) for kind in (corpus.DESCRIBED, corpus.OTHER)}


def statement_inputs(inputs: Inputs) -> tuple[fit_statements.Described, Floats, fit_statements.Recaller]:
    """Each described person's statement, and their other photo."""
    others, faces = _left_out(inputs)[corpus.OTHER]
    statements = [row["statement"] for row in london.rows_of(inputs.descriptions)]
    readings = [read(statements[person]) for person in others.person]
    population = Population.of(faces, prior.shipped().judged_errors.correlation)
    return (
        fit_statements.Described(readings, others.truth, faces, others.photos.whole),
        text_vectors(fit_statements.PROMPTS, inputs.text_cache),
        fit_statements.Recaller(population, witness_model.shipped()),
    )


def _statements(inputs: Inputs, file: Path) -> None:
    fitted = shipped.flatten(fit_statements.fit(*statement_inputs(inputs)))
    provenance = Provenance(
        f"{COMMAND} statements",
        [shipped.LFW, shipped.DESCRIPTIONS, shipped.TEXT_TOWER],
        shipped.digest([prior.FILE, *prior_inputs(inputs)]),
        asdict(fit_statements.DEFAULTS),
    )
    shipped.write(file, {name: values.astype(np.float32) for name, values in fitted.items()}, provenance)


def _witness(inputs: Inputs, file: Path) -> None:
    described, texts, recaller = statement_inputs(inputs)
    models = fit_statements.left_out_models(described, texts, recaller)
    shown, errors = _left_out(inputs)[corpus.DESCRIBED][1], recaller.population.error_correlation
    rehearsal = fit_witness.rehearse(inputs.labels, described.faces, models, shown, errors)
    fitted = fit_witness.fit(rehearsal, prior.shipped().scale.centre, prior.shipped().scale.unit)
    files = [prior.FILE, inputs.labels / "screens.csv", inputs.labels / "picks.csv", *prior_inputs(inputs)]
    provenance = Provenance(f"{COMMAND} witness", [shipped.LFW, shipped.DESCRIPTIONS], shipped.digest(files))
    shipped.write(
        file,
        {name: np.asarray(values, np.float32) for name, values in shipped.flatten(fitted).items()},
        provenance,
    )


def _saan(inputs: Inputs, file: Path) -> None:
    """What `semface train_saan` does by default."""
    photos, embedder = footage.photos_by_person(inputs.data / "lfw/train"), embedder_for(packs.DEFAULT_PACK)
    filmed = footage.film_people(
        footage.aligned_people(photos, embedder, print), embedder, np.random.default_rng(0)
    )
    architecture, schedule = network.Architecture(), training.Schedule()
    outcome = recipe.train(filmed, architecture, schedule, 0, np.random.default_rng(0), print)
    digest = shipped.digest(path for person in photos for path in person)
    provenance = Provenance(f"{COMMAND} saan", [shipped.LFW], digest, asdict(architecture) | asdict(schedule))
    shipped.write(file, arrays.load(outcome.aggregator.dump()), provenance)


def matcher_provenance(inputs: Inputs) -> Provenance:
    photos = footage.photos_by_person(inputs.data / "lfw/train")
    digest = shipped.digest(path for person in photos for path in person)
    settings = {"components": fit_matcher.COMPONENTS, "headroom": fit_matcher.HEADROOM}
    return Provenance(f"{COMMAND} matcher", [shipped.LFW], digest, settings)


def _matcher(inputs: Inputs, file: Path) -> None:
    fitted = fit_matcher.fit(fit_matcher.collect(inputs.data / "lfw/train"))
    shipped.write(file, fitted.to_arrays(), matcher_provenance(inputs))


RECIPES = {
    "face-model": Recipe(face_model.PATH, _face_model),
    "outline": Recipe(outliner.WEIGHTS, _outline),
    "prior": Recipe(prior.FILE, _prior),
    "statements": Recipe(evidence.FILE, _statements),
    "witness": Recipe(witness_model.FILE, _witness),
    "saan": Recipe(aggregator.SHIPPED / aggregator.own_weights(packs.DEFAULT_PACK).name, _saan),
    "matcher": Recipe(matching.FITTED / f"{matching.CURRENT[packs.DEFAULT_PACK]}.safetensors", _matcher),
}
