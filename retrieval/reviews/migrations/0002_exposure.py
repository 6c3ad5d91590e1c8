from django.db import migrations


class Migration(migrations.Migration):
    """The model goes to the cases app, and keeps its table."""

    dependencies = [("reviews", "0001_initial")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Exposure")])]
