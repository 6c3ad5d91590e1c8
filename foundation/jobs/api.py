from rest_framework import generics, serializers

from foundation.jobs.models import Job


class JobSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="queued, running, done, failed or cancelled")

    class Meta:
        model = Job
        fields = ["id", "kind", "state", "done", "total", "message", "error", "created_at", "finished_at"]


class JobDetail(generics.RetrieveAPIView):
    """How far a background job is. Its id is known only to those who may see what it works on."""

    queryset = Job.objects.all()
    serializer_class = JobSerializer
    lookup_url_kwarg = "job_id"
