"""Ranking a sealed trial by the same code as a real search."""

import numpy as np

from labelling.training import snapshots
from labelling.training.models import Method, Snapshot
from retrieval.interviews.answers import testimony
from retrieval.memory.models import Outcome, Trial
from retrieval.searches import probes
from retrieval.searches.ranker import Ranked, Ranker
from semface_core.search.probe import TooLittleInformationError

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
    if trial.target_present:
        outcome.rank = 1 + int(np.flatnonzero(ranked.subject_ids == trial.target_id)[0])
    outcome.offered_lead = ranked.outlook.useful if ranked.outlook else None
    return outcome


def leaders(trial: Trial) -> list[int]:
    """The top of the list as it stands now, to show in the demo."""
    return _rank(trial, Ranker.current(trial.gallery)).subject_ids[:LEADERS].tolist()


def _rank(trial: Trial, ranker: Ranker) -> Ranked:
    assert trial.interview
    probe = probes.of_witnesses([testimony(trial.interview)])
    return ranker.rank(probe, None, without=[] if trial.target_present else [trial.target_id])
