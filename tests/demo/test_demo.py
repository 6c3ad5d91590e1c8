import io
import re

import pytest
from django.core.management import CommandError, call_command

from labelling.crowd.models import Worker
from labelling.training import snapshots
from records.accounts.models import Role, User
from records.gallery.models import Gallery
from semface_core.synthetic import stock


@pytest.fixture
def demo(transactional_db, monkeypatch):
    monkeypatch.setattr(stock, "REFERENCES", range(10))
    monkeypatch.setattr(stock, "DEMO_PEOPLE", stock.DEMO_PEOPLE[:4])

    def run():
        out = io.StringIO()
        call_command("demo", "--no-serve", stdout=out, stderr=io.StringIO())
        return re.search(r"password (\S+)", out.getvalue())[1]

    return run


def test_the_demo_is_trained_marked_as_simulated_and_filled_only_once(demo):
    first_password = demo()
    gallery = Gallery.objects.get()
    snapshot = snapshots.published(gallery)
    assert gallery.is_demo
    assert not gallery.subjects.filter(is_synthetic=False).exists()
    assert set(gallery.workers.values_list("source", flat=True)) == {Worker.Source.SIMULATED}
    assert snapshot.searchable_count == 4
    assert snapshot.run.label_count > 0
    assert User.objects.get().check_password(first_password)

    labels = gallery.comparisons.count()
    second_password = demo()
    assert (snapshots.published(gallery), gallery.comparisons.count()) == (snapshot, labels)
    assert second_password != first_password
    assert User.objects.get().check_password(second_password)


def test_the_demo_leaves_a_real_gallery_of_its_name_alone(demo):
    Gallery.objects.create(name="demo")
    with pytest.raises(CommandError, match="gallery of your own"):
        demo()
    assert not User.objects.exists()


def test_the_demo_never_resets_a_real_users_password(demo):
    User.objects.create(username="demo", role=Role.INVESTIGATOR, password="unchanged")
    with pytest.raises(CommandError, match="belongs to someone"):
        demo()
    assert User.objects.get().password == "unchanged"
