from upkeep.reconciler.engine.output import cause_in, is_permanent

FAILED_UP = """
 code: 255
 stdout: Updating (dev):
 +  kubernetes:core/v1:Service dev/web **creating failed** error: 1 error occurred:
Diagnostics:
  pulumi:pulumi:Stack (upkeep-dev):
    error: update failed

  kubernetes:core/v1:Service (dev/web):
    error: 1 error occurred:
    \t* resource "urn:pulumi:dev::upkeep::kubernetes:core/v1:Service::dev/web" was not successfully created by \
the Kubernetes API server: services "web" is forbidden: exceeded quota

 stderr:
"""


def test_the_cause_is_taken_from_the_transcript():
    assert cause_in(FAILED_UP) == 'services "web" is forbidden: exceeded quota'


def test_a_killed_cli_is_said_to_have_given_no_cause():
    assert cause_in("\n code: -9\n stdout: Updating\n stderr: \n") == "Pulumi ended with code -9 and gave no cause"


def test_only_an_invalid_or_oversized_child_fails_a_run_for_good():
    assert is_permanent('Service "web" is invalid: spec.ports[0].nodePort: not in the valid range')
    assert is_permanent("etcdserver: request is too large")
    assert not is_permanent('admission webhook "a.example.com" denied the request: the image is invalid: no')
