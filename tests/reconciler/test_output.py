from upkeep.reconciler.engine.output import cause_in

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
