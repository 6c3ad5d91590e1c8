"""Each attribute's answer and memory noise, estimated from a study's trials."""

from typing import TypedDict

from django.utils.translation import gettext as _

from labelling.training import snapshots
from labelling.training.models import Method
from records.accounts.models import User
from retrieval.interviews.answers import CurrentAnswers, subjects_by_face
from retrieval.interviews.models import Interview
from retrieval.memory.models import MemoryStudy
from retrieval.searches.noise import adopt_noise, adopted, default_noise
from retrieval.searches.ranker import Ranker
from semface_core.attributes import KEYS
from semface_core.errors import SemFaceError
from semface_core.search import calibration
from semface_core.search.testimony import Testimony, as_probe

FEWEST_WITNESSES = 10


class AttributeNoise(TypedDict):
    witnesses: int
    answer: list[float]
    """The estimate, then the ends of its 90% interval."""
    memory: list[float]


def estimate(study: MemoryStudy) -> dict[str, AttributeNoise]:
    """By attribute, where enough participants described it. Trials with an absent target count too."""
    snapshot = snapshots.published(study.gallery)
    ranker = Ranker(snapshot, Method.BAYES)
    sealed = study.trials.usable().filter(interview__state=Interview.State.SEALED)
    trials = [
        calibration.Trial(
            *as_probe(_compared(trial.interview), ranker.index.faces), ranker.ratings.of([trial.target_id])
        )
        for trial in sealed.select_related("interview__witness").iterator()
        if trial.interview
    ]
    # The prior is the default, never levels adopted before: those may have come from these same trials.
    found = calibration.estimate_noise(trials, default_noise(snapshot.run), ranker.weigher.model.unit)
    return {
        key: AttributeNoise(
            witnesses=int(found.trials[column]),
            answer=[
                round(float(level), 3)
                for level in (found.noise.answer[column], *found.answer_interval[column])
            ],
            memory=[
                round(float(level), 3)
                for level in (found.noise.memory[column], *found.memory_interval[column])
            ],
        )
        for column, key in enumerate(KEYS)
        if found.trials[column] >= FEWEST_WITNESSES
    }


def _compared(interview: Interview) -> Testimony:
    return Testimony(comparisons=CurrentAnswers.of(interview).comparisons(subjects_by_face(interview)))


def adopt(study: MemoryStudy, *, by: User) -> None:
    """Attributes that the study has no estimate for keep their settings."""
    if not study.noise:
        raise SemFaceError(_("The study has too few trials to estimate any noise."))
    before = adopted(study.gallery_id)
    answer, memory = (
        getattr(before, kind, {}) | {key: levels[kind][0] for key, levels in study.noise.items()}
        for kind in ("answer", "memory")
    )
    basis = _("Memory study %(number)s") % {"number": study.pk}
    adopt_noise(study.gallery, answer=answer, memory=memory, basis=basis, by=by)
