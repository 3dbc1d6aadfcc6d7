from upkeep.components.apps.dolphinscheduler import API_KIND as KIND

DS = KIND.api
DATASOURCE = {
    "drive_name": "org.postgresql.Driver",
    "url": "jdbc:postgresql://db:5432/ds",
    "username": "ds",
    "password": "hunter2-hunter2",
}
SCHEDULER = {"version": "3.2.2", "replicas": 1, "zookeeper_connect": "zk:2181", "datasource": DATASOURCE}
