"""The work behind a look-up. It loads the models, so only workers import this."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

import numpy as np
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from aggregation import placings, pooling, videos
from aggregation.models import Face, Lookup, Placing
from aggregation.people import pooled_faces
from foundation.jobs.registry import Progress
from foundation.jobs.runner import TryAgainError
from labelling.training import snapshots
from labelling.training.jobs import snapshot_to_rate_by
from labelling.training.models import Method, Run
from records.accounts import audit
from records.cases.access import require_authority
from records.gallery.vectors import subject_features
from retrieval.interviews.answers import testimony
from retrieval.interviews.references import References
from retrieval.searches import identity, probes, searches
from retrieval.searches.ranker import Ranker
from semface_core.attributes import COLUMN, KEYS
from semface_core.errors import SemFaceError
from semface_core.estimation import paper
from semface_core.saan.aggregator import aggregator_for
from semface_core.search.form import choose_form
from semface_core.search.probe import TooLittleInformationError
from semface_core.search.testimony import Comparison
from semface_core.types import Signatures, SubjectFeatures
from semface_core.video.templates import template_of


def finish(lookup: Lookup, progress: Progress) -> None:
    progress(0, 0, _("Searching"))
    if lookup.kind == Lookup.Kind.DESCRIPTION:
        _by_description(lookup, progress)
    elif lookup.kind == Lookup.Kind.SIGNATURE:
        _by_signature(lookup, list(lookup.faces.all()), progress)
    else:
        _by_identity(lookup, list(lookup.faces.all()))


def _origin(lookup: Lookup) -> searches.Origin:
    """Call it in the transaction that stores the result, which then happens once."""
    video = videos.lock(lookup.video)
    current = video.lookups.filter(pk=lookup.pk, finished_at=None).first()
    if current is None:
        raise TryAgainError("The look-up was finished or deleted meanwhile.")
    person = current.person
    label = _("%(person)s in video %(number)s")
    if lookup.nearest:
        label = _("%(person)s in video %(number)s: the nearest faces, close or not")
    return searches.Origin(
        lookup.gallery,
        lookup.created_by,
        source_key=f"video:{video.pk}:{person and person.number}:{lookup.kind}",
        source_label=label % {"person": person, "number": video.pk},
        source_url=person.get_absolute_url() if person else "",
        case=video.case,
        reason=lookup.reason,
    )


def _save(lookup: Lookup) -> None:
    lookup.finished_at = timezone.now()
    lookup.save(
        update_fields=[
            "finished_at",
            "model",
            "aggregator",
            "snapshot",
            "parameters",
            "probe",
            "refusal",
            "signature",
            "search",
        ]
    )


def _by_identity(lookup: Lookup, faces: Sequence[Face]) -> None:
    pack = lookup.gallery.pack
    template, weights = template_of(list(map(pooling.located, faces)), pack)
    try:
        matches = identity.match(lookup.gallery, template)
    except identity.ModelChangedError as error:
        raise TryAgainError(str(error)) from error
    lookup.model, lookup.aggregator = matches.parameters["model"], aggregator_for(pack).version
    frames = [[face.time, round(float(weight), 4)] for face, weight in zip(faces, weights, strict=True)]
    with transaction.atomic():
        lookup.search = searches.store_identity_search(
            _origin(lookup), matches, nearest=lookup.nearest, aggregator=lookup.aggregator, frames=frames
        )
        _save(lookup)


def _rate(lookup: Lookup, features: SubjectFeatures) -> Signatures:
    """Frames of one clip share its light, angle and camera, so many are no surer than the best alone."""
    assert lookup.snapshot
    pooled, best = (
        snapshots.rate(lookup.snapshot.run, [each], lookup.method) for each in (features, features[:1])
    )
    return replace(pooled, sd=np.maximum(pooled.sd, best.sd))


def _by_signature(lookup: Lookup, faces: Sequence[Face], progress: Progress) -> None:
    features = pooling.attribute_features(lookup.video, faces)
    lookup.snapshot = snapshot = snapshot_to_rate_by(lookup.gallery, progress)
    signature = _rate(lookup, features)
    signature.mean[0, ~np.isin(KEYS, lookup.gallery.attribute_keys)] = np.nan
    ratings = zip(KEYS, signature.mean[0].tolist(), signature.sd[0].tolist(), strict=True)
    # An Elo rating has no standard deviation.
    lookup.signature = {
        key: [mean, sd if isfinite(sd) else None] for key, mean, sd in ratings if isfinite(mean)
    }
    labels = _predicted_labels(snapshot.run, features) if lookup.method == Method.PAPER else None
    with transaction.atomic():
        if labels is None:
            lookup.search = searches.search_by_signature(_origin(lookup), signature)
        else:
            lookup.search = searches.search_by_predicted_labels(_origin(lookup), labels)
        if lookup.search.snapshot and lookup.search.snapshot.run != snapshot.run:
            raise TryAgainError("The gallery was retrained meanwhile.")
        _save(lookup)


def _predicted_labels(run: Run, features: SubjectFeatures) -> list[Comparison]:
    """The paper's automatic probe: the regressors answer the ten-face form in a witness's place."""
    keys, references = run.gallery.attribute_keys, References(run.gallery)
    rows = choose_form(references.signatures, references.noise, [COLUMN[key] for key in keys])
    ten = [references.subject_ids[row] for row in rows]
    signs = paper.compare(snapshots.model_of(run, Method.PAPER), [features], subject_features(ten))[0]
    return [(key, face, int(signs[COLUMN[key], place])) for key in keys for place, face in enumerate(ten)]


def _by_description(lookup: Lookup, progress: Progress) -> None:
    assert lookup.interview
    snapshot_to_rate_by(lookup.gallery, progress)
    ranker = Ranker.current(lookup.gallery, lookup.method)
    lookup.snapshot, lookup.parameters = ranker.snapshot, ranker.parameters
    lookup.probe = probes.of_witnesses([testimony(lookup.interview)])
    candidates, people, rated = list(lookup.video.people.filter(flaw="")), [], []
    for done, person in enumerate(candidates):
        progress(done, len(candidates), _("Rating each person"))
        if faces := pooled_faces(person):
            people.append(person)
            rated.append(placings.stored(_rate(lookup, pooling.attribute_features(lookup.video, faces))))
    if not people:
        raise SemFaceError(_("Nobody in this video is seen well enough to be ranked."))
    try:
        ranking = placings.rank(lookup, rated)
        ranked = list(zip(ranking.rows.tolist(), ranking.scores.tolist(), strict=True))
    except TooLittleInformationError as error:
        ranked, lookup.refusal = [], str(error)
    with transaction.atomic():
        case = _origin(lookup).case
        require_authority(lookup.gallery, case, lookup.created_by)
        present = lookup.video.people.in_bulk()
        Placing.objects.bulk_create(
            Placing(
                lookup=lookup,
                rank=rank,
                person=present.get(people[row].pk),
                number=people[row].number or 0,
                score=score,
                rated=rated[row] if people[row].pk in present else b"",
            )
            for rank, (row, score) in enumerate(ranked, 1)
        )
        _save(lookup)
        audit.record(
            lookup.created_by, "video.people_ranked", lookup, case_id=lookup.video.case_id, people=len(people)
        )
