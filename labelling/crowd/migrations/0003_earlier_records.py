from django.db import migrations
from django.db.models import Count


def list_earlier_imports(apps, schema_editor):
    """An import gave all its labels one time. A study's answers belong to workers of a study."""
    alias = schema_editor.connection.alias
    imported = apps.get_model("crowd.Comparison").objects.using(alias).filter(worker__study=None)
    for each in list(
        imported.values("gallery_id", "created_at").annotate(added=Count("pk")).order_by("created_at")
    ):
        label_import = apps.get_model("crowd.LabelImport").objects.using(alias).create(**each)
        imported.filter(gallery=each["gallery_id"], created_at=each["created_at"]).update(
            label_import=label_import
        )


def keep_earned_completion_codes(apps, schema_editor):
    for study in apps.get_model("crowd.Study").objects.using(schema_editor.connection.alias).all():
        finished = study.workers.filter(source="study", answered__gte=study.batch_size)
        finished.update(completion_code=study.completion_code)


class Migration(migrations.Migration):
    dependencies = [("crowd", "0002_imports_and_prolific_studies")]

    operations = [
        migrations.RunPython(list_earlier_imports),
        migrations.RunPython(keep_earned_completion_codes),
    ]
