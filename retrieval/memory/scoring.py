"""Ranking a sealed trial by the same code as a real search."""

from dataclasses import replace

import numpy as np
from django.utils.translation import gettext as _

from labelling.training import snapshots
from labelling.training.models import Method, Snapshot
from retrieval.interviews.answers import testimony
from retrieval.memory.models import Outcome, Trial
from retrieval.searches import probes
from retrieval.searches.ranker import Ranked, Ranker
from semface_core.search.probe import TooLittleInformationError
from semface_core.search.testimony import Testimony

LEADERS = 10


def score(trial: Trial) -> Outcome | None:
    """Rank it once by each method that the gallery can use, and return the default method's outcome.

    A trial whose target can no longer be searched for gets none: it would count as a miss.
    """
    snapshot = snapshots.published(trial.gallery)
    if not trial.outcomes.exists() and snapshots.load(snapshot).contains([trial.target_id])[0]:
        methods = list(Method) if snapshot.run.label_count else [Method.BAYES]
        # The participant's page and the job may both get here.
        Outcome.objects.bulk_create(
            [_outcome(trial, snapshot, each) for each in methods], ignore_conflicts=True
        )
    return trial.outcomes.filter(method=Method.BAYES).first()


def _outcome(trial: Trial, snapshot: Snapshot, method: Method) -> Outcome:
    ranker = Ranker(snapshot, method)
    outcome = Outcome(trial=trial, method=method, snapshot_number=snapshot.pk)
    outcome.gallery_size = len(ranker.index) - (not trial.target_present)
    try:
        ranked = _rank(trial, ranker)
    except TooLittleInformationError as error:
        outcome.refusal, outcome.offered_lead = str(error), False if method == Method.BAYES else None
        return outcome
    outcome.rank = _place_of_target(trial, ranked)
    outcome.offered_lead = ranked.outlook.useful if ranked.outlook else None
    return outcome


def leaders(trial: Trial) -> list[int]:
    """The top of the list as it stands now, to show in the demo."""
    return _rank(trial, Ranker.current(trial.gallery)).subject_ids[:LEADERS].tolist()


def ranks_by_step(trial: Trial) -> list[tuple[str, int | None]]:
    """Where the face would have ranked had the interview ended after each step. None for no ranking."""
    whole, ranker = _testimony(trial), Ranker.current(trial.gallery)
    steps = [
        (_("Your own words"), True, replace(whole, descriptors={}, screens=(), comparisons=())),
        (_("With your plain answers"), whole.descriptors, replace(whole, screens=(), comparisons=())),
        (_("With the faces you picked"), whole.screens, replace(whole, comparisons=())),
        (_("With your comparisons"), whole.comparisons, whole),
    ]

    def rank_by(given: Testimony) -> int | None:
        try:
            return _place_of_target(trial, _rank(trial, ranker, given))
        except TooLittleInformationError:
            return None

    return [(name, rank_by(given)) for name, was_taken, given in steps if was_taken]


def _place_of_target(trial: Trial, ranked: Ranked) -> int | None:
    places = np.flatnonzero(ranked.subject_ids == trial.target_id)
    return 1 + int(places[0]) if len(places) else None


def _testimony(trial: Trial) -> Testimony:
    assert trial.interview
    return testimony(trial.interview)


def _rank(trial: Trial, ranker: Ranker, given: Testimony | None = None) -> Ranked:
    probe = probes.of_witnesses([given or _testimony(trial)])
    return ranker.rank(probe, None, without=[] if trial.target_present else [trial.target_id])
