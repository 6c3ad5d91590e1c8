"""Whoever created or uploaded to a casework gallery keeps it, and every reference is checked afresh."""

import numpy as np
from django.db import migrations

SAME_PERSON = {"base": 0.926, "sface": 0.363, "arcface": 0.3}


def name_custodians(apps, schema_editor):
    def rows(model):
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    for gallery in rows("gallery.Gallery").filter(purpose="casework"):
        events = rows("accounts.AuditEvent").filter(
            target=f"gallery.gallery:{gallery.pk}", action__in=["gallery.created", "gallery.enrolled"]
        )
        for user in rows("accounts.User").filter(username__in=events.values("actor")):
            rows("gallery.Custodian").create(gallery=gallery, user=user, named_at=gallery.created_at)


def withhold_references(apps, schema_editor):
    def rows(model):
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    flags = rows("gallery.DuplicateFlag")
    told_apart = set(flags.exclude(resolved_at=None).values_list("subject", "other"))
    undecided = flags.filter(resolved_at=None)
    withheld = {
        *undecided.filter(other__role="search").values_list("subject", flat=True),
        *undecided.filter(subject__role="search").values_list("other", flat=True),
    }
    for gallery in rows("gallery.Gallery"):
        real = rows("gallery.Embedding").filter(
            photo__subject__gallery=gallery, photo__subject__is_synthetic=False
        )
        for model in real.values_list("model", flat=True).distinct():
            vectors = real.filter(model=model).values_list("photo__subject", "vector")
            shown = list(vectors.exclude(photo__subject__role="search"))
            if not shown:
                continue
            matrix = np.stack([np.frombuffer(vector, np.float32) for _pk, vector in shown])
            for searchable, vector in vectors.filter(photo__subject__role="search").iterator():
                close = matrix @ np.frombuffer(vector, np.float32) >= SAME_PERSON[gallery.pack]
                pairs = [(shown[row][0], searchable) for row in np.flatnonzero(close)]
                withheld.update(pair[0] for pair in pairs if (max(pair), min(pair)) not in told_apart)
    for pk in withheld:
        rows("gallery.Subject").filter(pk=pk).exclude(role="search").update(resembles_searchable=True)


class Migration(migrations.Migration):
    dependencies = [("gallery", "0002_custodians"), ("accounts", "0001_initial")]

    operations = [migrations.RunPython(name_custodians), migrations.RunPython(withhold_references)]
