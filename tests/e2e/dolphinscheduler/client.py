"""A user of DolphinScheduler's REST API."""

import json
from urllib.parse import urlencode

import urllib3

from tests.support.waiting import until

_PAGE = {"pageNo": 1, "pageSize": 50}


class Client:
    def __init__(self, address):
        self.url, self.session = f"http://{address}/dolphinscheduler", ""

    def request(self, method, path, **fields):
        headers = {"sessionId": self.session} if self.session else {}
        if method == "GET":
            return urllib3.request(method, f"{self.url}/{path}", fields=fields, headers=headers, timeout=60)
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        return urllib3.request(method, f"{self.url}/{path}", body=urlencode(fields), headers=headers, timeout=60)

    def call(self, method, path, **fields):
        response = self.request(method, path, **fields)
        assert response.status in (200, 201), f"{path}: {response.status} {response.data[:300]}"
        assert response.json()["code"] == 0, f"{path}: {response.json()['msg']}"
        return response.json()["data"]

    def log_in(self, password):
        self.session = self.call("POST", "login", userName="admin", userPassword=password)["sessionId"]
        return self

    def upload(self, name, content):
        """Returns the new resource's ID."""
        fields = {"type": "FILE", "name": name, "pid": -1, "currentDir": "/", "file": (name, content)}
        reply = urllib3.request(
            "POST", f"{self.url}/resources", fields=fields, headers={"sessionId": self.session}, timeout=60
        ).json()
        assert reply["code"] == 0, reply["msg"]
        return reply["data"]["id"]

    def join_new_tenant(self, name):
        """Uploads belong to the user's tenant, and the admin starts with none."""
        tenant = self.call("POST", "tenants", tenantCode=name, queueId=1)["id"]
        user = self.call("GET", "users/get-user-info")
        same = {field: user[field] for field in ("id", "userName", "email", "state")}
        self.call("POST", "users/update", **same, userPassword="", tenantId=tenant)

    def workers(self):
        return {worker["host"] for worker in self.call("GET", "monitor/workers")}


class Workflow:
    """One shell task, which finds the uploaded `resources` in its folder."""

    def __init__(self, client, name, tenant, script, resources=()):
        self.client, call = client, client.call
        self.project = f"projects/{call('POST', 'projects', projectName=name)['code']}"
        (step,) = call("GET", f"{self.project}/task-definition/gen-task-codes", genNum=1)
        task = {
            "code": step,
            "name": name,
            "taskType": "SHELL",
            "taskParams": {"rawScript": script, "localParams": [], "resourceList": [{"id": id_} for id_ in resources]},
            "flag": "YES",
            "taskPriority": "MEDIUM",
            "timeoutFlag": "CLOSE",
            "workerGroup": "default",
            "environmentCode": -1,
        }
        start = {"preTaskCode": 0, "preTaskVersion": 0, "postTaskCode": step, "postTaskVersion": 0}
        self.code = call(
            "POST",
            f"{self.project}/process-definition",
            name=name,
            tenantCode=tenant,
            taskDefinitionJson=json.dumps([task]),
            taskRelationJson=json.dumps([start | {"conditionType": "NONE"}]),
        )["code"]
        call("POST", f"{self.project}/process-definition/{self.code}/release", name=name, releaseState="ONLINE")

    def run(self):
        """Runs it to SUCCESS, and returns the task's instance."""
        earlier = {run["id"] for run in self._list("process-instances")}
        self.client.call(
            "POST",
            f"{self.project}/executors/start-process-instance",
            processDefinitionCode=self.code,
            failureStrategy="END",
            processInstancePriority="MEDIUM",
            scheduleTime="",
            warningType="NONE",
        )

        def ended():
            return [run for run in self._list("process-instances") if run["id"] not in earlier and run["endTime"]]

        (run,) = until(ended, 120)
        tasks = self._list("task-instances", processInstanceId=run["id"])
        assert run["state"] == "SUCCESS", [self.log(task) for task in tasks]
        return max(tasks, key=lambda task: task["id"])

    def log(self, task):
        return self.client.call("GET", "log/detail", taskInstanceId=task["id"], skipLineNum=0, limit=1000)["message"]

    def _list(self, what, **filters):
        return self.client.call("GET", f"{self.project}/{what}", **_PAGE, **filters)["totalList"]
