import pytest

from check_platform import obstacle


@pytest.mark.parametrize(
    ("platform", "cause"),
    [
        (((3, 10), "Linux", "x86_64", "2.36"), "not 3.10"),
        (((3, 15), "Linux", "x86_64", "2.36"), "not 3.15"),
        (((3, 13), "Darwin", "x86_64", "15.1"), "Apple silicon"),
        (((3, 13), "Darwin", "arm64", "13.6"), "macOS 14"),
        (((3, 13), "Linux", "x86_64", ""), "glibc"),
        (((3, 13), "Windows", "AMD64", ""), "WSL"),
    ],
)
def test_a_platform_that_cannot_install_is_told_why(platform, cause):
    assert cause in obstacle(*platform)


@pytest.mark.parametrize(
    "platform", [((3, 11), "Linux", "aarch64", "2.28"), ((3, 14), "Darwin", "arm64", "14.0")]
)
def test_the_edges_of_what_works_pass(platform):
    assert not obstacle(*platform)
