<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>retread in {{ service.folder }}</Description></RegistrationInfo>
  <Triggers>
    <RegistrationTrigger><Repetition><Interval>PT5M</Interval></Repetition></RegistrationTrigger>
    <LogonTrigger>
      <Repetition><Interval>PT5M</Interval></Repetition>
      <UserId>{{ user }}</UserId>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author"><UserId>{{ user }}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>"{{ service.program }}"</Command>
      <Arguments>daemon{% if let Some(file) = service.variables_file %} --variables "{{ file }}"{% endif %}</Arguments>
      <WorkingDirectory>{{ service.folder }}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
