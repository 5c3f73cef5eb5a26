<testsuite name="unit" tests="1"><testcase name="adds" time="0.5"/></testsuite>
