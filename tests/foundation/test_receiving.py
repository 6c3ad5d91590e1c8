import os

from django.core.files.uploadedfile import SimpleUploadedFile


def test_hundreds_of_files_arrive_whole_with_few_of_them_open(rf):
    sent = [bytes([number % 256]) * (number * 101) for number in range(300)]
    request = rf.post("/", {"files": [SimpleUploadedFile(f"{n}.jpg", data) for n, data in enumerate(sent)]})
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    received = request.FILES.getlist("files")
    assert len(os.listdir("/dev/fd")) - before < 12  # noqa: PTH208
    assert [b"".join(file.chunks()) for file in received] == sent
    request.close()
