import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    """The table keeps its name, which an unfinished erasure's receipt may hold."""

    dependencies = [("aggregation", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Standing", "aggregation_standing"),
                migrations.RenameModel("Standing", "Placing"),
                migrations.AlterField(
                    "Placing",
                    "lookup",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="placings",
                        to="aggregation.lookup",
                    ),
                ),
            ]
        )
    ]
