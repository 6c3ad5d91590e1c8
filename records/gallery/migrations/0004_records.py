import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import records.gallery.models


class Migration(migrations.Migration):
    dependencies = [
        ("gallery", "0003_first_custodians"),
    ]

    operations = [
        migrations.CreateModel(
            name="FieldsVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name_plural": "versions of their fields",
            },
        ),
        migrations.CreateModel(
            name="FormerPhoto",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("by_hand", models.BooleanField(default=True)),
                ("joined_at", models.DateTimeField()),
                ("left_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="subject",
            name="one_subject_per_name",
        ),
        migrations.AddField(
            model_name="enrolment",
            name="is_confirmed",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="layout",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="receipt",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="shares_taken",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="syncs",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="filereport",
            name="key",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="photo",
            name="is_held",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="photo",
            name="kept_for",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="photos_aside",
                to="gallery.subject",
            ),
        ),
        migrations.AddField(
            model_name="subject",
            name="expires_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="subject",
            name="fields",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="subject",
            name="key",
            field=records.gallery.models.KeyField(default="", max_length=200),
            preserve_default=False,
        ),
        migrations.AlterField(
            model_name="enrolment",
            name="role",
            field=models.CharField(
                choices=[
                    ("search", "Searchable"),
                    ("reference", "Reference"),
                    ("study", "Crowd only"),
                    ("withdrawn", "Withdrawn"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="filereport",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("enrolled", "Enrolled"),
                    ("known", "Already enrolled"),
                    ("refused", "Refused"),
                    ("held", "Held back"),
                    ("changed", "Record changed"),
                    ("skipped", "Passed over"),
                    ("waiting", "Not reached"),
                    ("to_add", "To add"),
                    ("to_change", "To change"),
                    ("to_erase", "To erase"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="photo",
            name="subject",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="photos",
                to="gallery.subject",
            ),
        ),
        migrations.AlterField(
            model_name="subject",
            name="role",
            field=models.CharField(
                choices=[
                    ("search", "Searchable"),
                    ("reference", "Reference"),
                    ("study", "Crowd only"),
                    ("withdrawn", "Withdrawn"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(
                condition=models.Q(("is_held", True)), fields=["kept_for"], name="held_photos"
            ),
        ),
        migrations.AddIndex(
            model_name="subject",
            index=models.Index(fields=["gallery", "name", "key"], name="gallery_sub_gallery_4bfd3f_idx"),
        ),
        migrations.AddIndex(
            model_name="subject",
            index=models.Index(
                condition=models.Q(("expires_on__isnull", False)),
                fields=["expires_on"],
                name="expiring_subjects",
            ),
        ),
        migrations.AddConstraint(
            model_name="photo",
            constraint=models.CheckConstraint(
                condition=models.Q(("subject__isnull", True), ("kept_for__isnull", True), _connector="XOR"),
                name="one_record_per_photo",
            ),
        ),
        migrations.AddField(
            model_name="fieldsversion",
            name="gallery",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="gallery.gallery",
            ),
        ),
        migrations.AddField(
            model_name="fieldsversion",
            name="subject",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="gallery.subject"
            ),
        ),
        migrations.AddField(
            model_name="formerphoto",
            name="photo",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="departures",
                to="gallery.photo",
            ),
        ),
        migrations.AddField(
            model_name="formerphoto",
            name="subject",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="former_photos",
                to="gallery.subject",
            ),
        ),
        migrations.AddIndex(
            model_name="fieldsversion",
            index=models.Index(fields=["gallery", "id"], name="gallery_fie_gallery_cf0af4_idx"),
        ),
    ]
